// The operator's views, in the order of the menu.

export const VIEWS = [];
