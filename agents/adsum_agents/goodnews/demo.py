"""GoodNews's part of `adsum demo`: a week of synthetic news about invented companies."""

from datetime import timedelta

from adsum import Platform
from adsum_ontologies.goodnews import Report, SetWatchlist

WATCHLIST = ("Norvane", "Quillon Foods|Quillon", "Tessary Energy|Tessary")
STORIES = (
    (
        "Norvane gains as Quillon slumps",
        "Shares of Norvane rose 6% on Monday, while Quillon Foods fell 9% after a product recall.",
    ),
    (
        "Tessary Energy to hold its annual meeting in June",
        "The meeting takes place at the company's head office.",
    ),
    (
        "Quillon Foods says its results could fall short of expectations",
        "The company expects higher costs for grain and packaging to weigh on its margins.",
    ),
    (
        "Tessary Energy's net loss narrowed in the first quarter",
        "The loss went from 5.1 to 3.2 million euros. Debt fell by a fifth.",
    ),
    ("Norvane's orders did not grow in Asia", "Demand weakened in two of its three markets."),
    ("Quillon Foods reviews its packaging and the range of its brands", ""),
    (
        "Norvane predicts record sales and higher earnings for the year",
        "It expects its margins to improve in the second half.",
    ),
    ("Tessary Energy wins a grid contract", "The deal will double its order backlog."),
    ("Quillon Foods swung to a profit from a loss", "Sales rose 4% and costs declined."),
)


async def start(platform: Platform) -> str:
    """File the stories with the running `goodnews` agent, which ignores them a second time."""
    filed = []
    for place, (title, text) in enumerate(STORIES, 1):
        published = platform.now() - timedelta(hours=18 * (len(STORIES) - place))
        report = Report(title=title, text=text, published=published, source="synthetic sample")
        filed.append(await platform.ask("goodnews", report))
    if filed[0].number == 1 and filed[0].is_new:
        await platform.ask("goodnews", SetWatchlist(companies=WATCHLIST))
    return "See the News page, or try: adsum ask goodnews classify text='Net loss narrowed'"
