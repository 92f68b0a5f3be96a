"""The vocabulary of GoodNews and its feed agent."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from adsum_ontologies.concept import Action, Concept, Ontology

Label = Literal["good", "good-uncertain", "neutral", "bad-uncertain", "bad"]
Text = Annotated[str, StringConstraints(max_length=200_000)]
Company = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"\w")]
"""A name, and after bars its other names: "Alphabet|Google|GOOGL"."""
Companies = Annotated[tuple[Company, ...], Field(max_length=1000)]


class Verdict(Concept):
    """What a text says, as a whole or about one `company`."""

    label: Label
    polarity: Literal["positive", "neutral", "negative"]
    confidence: float
    forecast: bool
    phrases: tuple[str, ...] = ()
    starts: tuple[int, ...] = ()
    """Where each phrase starts in the text."""
    company: str | None = None


class Story(Concept):
    """A story on file. `text` begins with its title, if it has one."""

    number: int
    text: str
    published: datetime
    source: str = ""
    link: str = ""


class News(Concept):
    """A story with a verdict on it."""

    story: Story
    verdict: Verdict


class Missed(Concept):
    """Tells a subscriber that stories which it had not seen are no longer on file."""

    stories: int


class Timeline(Concept):
    """A company's news, latest first."""

    company: str
    news: tuple[News, ...] = ()


class Classify(Action[Verdict]):
    """Give a verdict on a sentence or an article, without filing it."""

    text: Text


class ClassifyMany(Action[tuple[Verdict, ...]]):
    """Give a verdict on each text, in order."""

    texts: Annotated[tuple[Text, ...], Field(max_length=100_000)]


class ClassifyCompanies(Action[tuple[Verdict, ...]]):
    """Give a verdict on each of the companies that the text names, or on each name found."""

    text: Text
    companies: Companies = ()


class Filed(Concept):
    number: int
    is_new: bool


class Report(Action[Filed]):
    """File a story and tell its watchers, unless it has been filed before."""

    text: Text = ""
    title: Annotated[str, StringConstraints(max_length=2000)] = ""
    published: datetime | None = None
    source: str = ""
    link: str = ""


class Watch(Action[News | Missed]):
    """Subscribe to news of the companies, or of all. `after` starts behind that story's number."""

    companies: Companies = ()
    after: Annotated[int, Field(ge=0)] | None = None


class SetWatchlist(Action[None]):
    """Choose the companies that `Timelines` and the dashboard show by default."""

    companies: Companies = ()


class GetWatchlist(Action[tuple[str, ...]]):
    pass


class Timelines(Action[tuple[Timeline, ...]]):
    """List the latest news of the companies, of the watchlist, or of the names most in the news."""

    companies: Companies = ()
    limit: Annotated[int, Field(ge=1, le=500)] = 20


class Correct(Action[None]):
    """Teach the right label of a `text` or a filed `story`, as a whole or for one company."""

    label: Label
    text: Text | None = None
    story: int | None = None
    company: Company | None = None


class LeastSure(Action[tuple[News, ...]]):
    """List the recent stories that most need a label."""

    count: Annotated[int, Field(ge=1, le=100)] = 5


class AskForLabels(Action[int]):
    """Have an agent label the stories that most need it. The result is how many it labelled."""

    labeller: str
    count: Annotated[int, Field(ge=1, le=100)] = 5


class LabelStory(Action[Label]):
    """What GoodNews requests of a labeller, which may refuse."""

    news: News


class Source(Concept):
    """A feed's address or a folder, and how its last reading went."""

    address: str
    reported: int = 0
    read: datetime | None = None
    error: str = ""


class AddSource(Action[Source]):
    """Read an RSS or Atom feed, or a folder, now and from now on."""

    address: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class RemoveSource(Action[None]):
    address: str


class ListSources(Action[tuple[Source, ...]]):
    pass


class ReadSources(Action[tuple[Source, ...]]):
    """Read every source now."""


GOODNEWS = Ontology(
    "goodnews",
    *(Verdict, Story, News, Missed, Timeline, Filed, Source),
    *(Classify, ClassifyMany, ClassifyCompanies, Report, Watch, Timelines),
    *(SetWatchlist, GetWatchlist),
    *(Correct, LeastSure, AskForLabels, LabelStory),
    *(AddSource, RemoveSource, ListSources, ReadSources),
)
