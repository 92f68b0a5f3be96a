from tests.browser import visit as visit
from tests.nodes.conftest import star as star
