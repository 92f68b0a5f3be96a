"""Mining: what the `miner` agent is asked, what it answers, and what the sites of FDM exchange.

Data comes as a file's bytes, as lists, or as a `path` inside one of the miner's own folders.
An option that is left out takes the default of the function in `adsum_miners`.
"""

from typing import Annotated, Literal

from pydantic import Field

from adsum_ontologies.aid import AID
from adsum_ontologies.concept import Action, Concept, Ontology

Item = str | int
Items = tuple[Item, ...]
Names = tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...]
Cell = str | bool | int | float | None
BasketData = bytes | tuple[Items, ...]
WeightedData = bytes | tuple[dict[str, float], ...]
RecordData = bytes | tuple[dict[str, Cell], ...]
Prices = bytes | dict[str, float]
Positive = Annotated[int, Field(ge=1)]
Algorithm = Literal["auto", "apriori", "apriori-tid", "apriori-hybrid", "dhp", "dic"]

PAGE_SIZE = 10_000
PageSize = Annotated[int, Field(ge=1, le=1_000_000)]


class Itemset(Concept):
    items: Items
    count: int
    support: float


class LevelItemset(Concept):
    level: int
    items: Items
    count: int
    support: float


class AssociationRule(Concept):
    antecedent: Items
    consequent: Items
    count: int
    support: float
    confidence: float
    lift: float
    leverage: float
    conviction: float | None = Field(default=None, description="Absent where it is infinite.")


class SequencePattern(Concept):
    events: tuple[Items, ...]
    count: int
    support: float


class UncertainItemset(Concept):
    items: Items
    expected_support: float
    probability: float | None = None


class UtilityItemset(Concept):
    items: Items
    utility: float
    count: int


class Page(Concept):
    """Part of a result of `found` rows, best first. Unless it is the last, `next` is a cursor."""

    found: int
    next: str | None = None


class ItemsetPage(Page):
    itemsets: tuple[Itemset, ...]
    explanation: str | None = None


class LevelPage(Page):
    itemsets: tuple[LevelItemset, ...]


class RulePage(Page):
    rules: tuple[AssociationRule, ...]


class SequencePage(Page):
    sequences: tuple[SequencePattern, ...]


class UncertainPage(Page):
    itemsets: tuple[UncertainItemset, ...]


class UtilityPage(Page):
    itemsets: tuple[UtilityItemset, ...]


AnyPage = ItemsetPage | LevelPage | RulePage | SequencePage | UncertainPage | UtilityPage


class NextPage(Action[AnyPage]):
    """The page that a cursor stands for. Asking again gives the same page."""

    cursor: str


class _FromFile[R](Action[R]):
    path: str | None = Field(default=None, description="A file in one of the miner's folders.")
    basket: str | tuple[str, ...] | None = Field(
        default=None, description="A long table's key column."
    )
    item: str | None = Field(default=None, description="A long table's item column.")
    layout: Literal["baskets", "long", "one-hot", "attributes"] | None = None
    separator: str | None = None
    skip_incomplete: bool | None = None


class _Search[R](_FromFile[R]):
    max_length: Positive | None = None
    top: Positive | None = None


class _Frequent[R](_Search[R]):
    baskets: BasketData | None = None
    min_support: float | None = Field(
        default=None, description="A share of the baskets, such as 0.01."
    )
    min_count: int | None = None


class MineItemsets(_Frequent[ItemsetPage]):
    """Items that often occur together; with `faults`, in baskets that may lack some of them."""

    kind: Literal["all", "closed", "maximal"] | None = None
    algorithm: Algorithm | None = None
    explain: bool | None = None
    buckets: Positive | None = None
    block: Positive | None = None
    min_length: Positive | None = None
    required: Names | None = None
    excluded: Names | None = None
    prices: Prices | None = None
    price_column: str | None = None
    min_price: float | None = None
    max_price: float | None = None
    min_total_price: float | None = None
    max_total_price: float | None = None
    faults: int | None = None
    item_support: float | None = None
    item_count: int | None = None
    page_size: PageSize = PAGE_SIZE


class MineLevels(_Frequent[LevelPage]):
    """Itemsets at each level of a taxonomy, which gives each item's groups from the nearest up."""

    taxonomy: bytes | dict[str, tuple[str, ...]]
    level_support: tuple[float, ...] | None = Field(
        default=None, description="The most general first."
    )
    page_size: PageSize = PAGE_SIZE


class _Associations[R](_Frequent[R]):
    min_confidence: float | None = None
    min_lift: float | None = None
    max_consequent: Positive | None = None
    by: Literal["confidence", "lift", "leverage", "conviction", "support"] | None = None
    algorithm: Algorithm | None = None


class MineRules(_Associations[RulePage]):
    """Association rules."""

    page_size: PageSize = PAGE_SIZE


class SuggestedItem(Concept):
    item: Item
    score: float
    because: Items


class SuggestedItems(Concept):
    suggestions: tuple[SuggestedItem, ...]


class RecommendItems(_Associations[SuggestedItems]):
    """What the rules suggest for a basket that is `holding` some items."""

    holding: Names


class MineSequences(_Search[SequencePage]):
    """Events that often follow each other. An event is an item or a list of items."""

    sequences: bytes | tuple[tuple[Item | Items, ...], ...] | None = None
    time: str | None = None
    min_support: float | None = None
    min_count: int | None = None
    algorithm: Literal["auto", "prefixspan", "apriori-all", "apriori-some"] | None = None
    maximal: bool | None = None
    min_length: Positive | None = None
    page_size: PageSize = PAGE_SIZE


class MineUncertain(_Search[UncertainPage]):
    """Itemsets where each item has a probability; by expected support unless told otherwise."""

    baskets: WeightedData | None = None
    probability: str | None = Field(default=None, description="A long table's probability column.")
    min_support: float | None = None
    min_count: float | None = None
    min_probability: float | None = None
    min_length: Positive | None = None
    page_size: PageSize = PAGE_SIZE


class SupportChance(Concept):
    count: int
    probability: float
    at_least: float


class SupportDistribution(Concept):
    distribution: tuple[SupportChance, ...]


class FindDistribution(_FromFile[SupportDistribution]):
    """The probability of each count that some uncertain items may have together."""

    baskets: WeightedData | None = None
    probability: str | None = None
    items: Names


class MineUtility(_Search[UtilityPage]):
    """The itemsets that earn the most."""

    baskets: WeightedData | tuple[Items, ...] | None = None
    quantity: str | None = None
    profit: str | None = None
    prices: Prices | None = None
    profits: Prices | None = None
    price_column: str | None = None
    min_support: float | None = None
    min_count: int | None = None
    measure: Literal["profit", "revenue", "support"] | None = None
    min_utility: float | None = None
    min_length: Positive | None = None
    per_length: bool | None = None
    page_size: PageSize = PAGE_SIZE


class _FromRecords[R](Action[R]):
    records: RecordData | None = None
    path: str | None = Field(default=None, description="A file in one of the miner's folders.")


class TreeRule(Concept):
    conditions: tuple[str, ...]
    prediction: Cell
    records: float
    confidence: float


class DecisionTree(Concept):
    rules: tuple[TreeRule, ...]
    accuracy: float | None = None
    predictions: tuple[Cell, ...] = ()
    ignored: tuple[str, ...] = Field(
        default=(), description="Columns left out as names or free text."
    )
    saved: str | None = Field(default=None, description="The tree as JSON, for use as `records`.")


class MineTree(_FromRecords[DecisionTree]):
    """Learn a decision tree, or use a saved one; score it on `test`, and classify `predict`."""

    target: str | None = None
    algorithm: Literal["c4.5", "id3", "sliq", "sprint"] | None = None
    prune: bool | None = None
    max_depth: int | None = None
    min_leaf: Positive | None = None
    categorical: Names | None = None
    parallel: Literal["synchronous", "partitioned"] | None = None
    test: RecordData | None = None
    predict: RecordData | None = None
    header: bool | None = None
    separator: str | None = None
    top: Positive | None = None
    save: bool = False


class _Learn[R](_FromRecords[R]):
    ignore: Names = Field(default=(), description="Columns not to learn from.")


class Cluster(Concept):
    number: int
    size: int


class Clustering(Concept):
    clusters: tuple[Cluster, ...]
    labels: tuple[int, ...] = Field(description="Each record's cluster, or -1 for none.")


class FindClusters(_Learn[Clustering]):
    """Group similar records. `density` chooses the number of clusters itself."""

    method: Literal["k-means", "hierarchical", "gaussian-mixture", "density"] = "k-means"
    clusters: Positive = 3


class Neighbour(Concept):
    query: int
    row: int
    distance: float


class Neighbours(Concept):
    neighbours: tuple[Neighbour, ...]


class FindNeighbours(_Learn[Neighbours]):
    """The `count` records nearest to each record of `of`. Rows are numbered from 0."""

    of: RecordData
    count: Positive = 5


class Deviation(Concept):
    row: int
    score: float


class Deviations(Concept):
    deviations: tuple[Deviation, ...]


class FindDeviations(_Learn[Deviations]):
    """The records least like the others. Rows are numbered from 0."""

    method: Literal["isolation-forest", "local-outlier"] = "isolation-forest"
    top: Positive = 10


class _Supervised[R](_Learn[R]):
    target: str | None = Field(default=None, description="By default the last column.")
    test: RecordData | None = None
    predict: RecordData | None = None


class Classification(Concept):
    accuracy: float | None = None
    predictions: tuple[str, ...] = ()


class ClassifyRecords(_Supervised[Classification]):
    """Learn a class. With neither `test` nor `predict`, the accuracy is cross-validated."""

    method: Literal["logistic", "naive-bayes", "discriminant", "neighbours", "neural"] = "logistic"


class Regression(Concept):
    r_squared: float | None = None
    predictions: tuple[float, ...] = ()


class PredictValues(_Supervised[Regression]):
    """Learn a number. With neither `test` nor `predict`, R² is cross-validated."""

    method: Literal["linear", "neighbours", "forest", "neural"] = "linear"


class Partition(Concept):
    """What a site holds of a data set. `version` changes when its baskets do."""

    site: AID
    dataset: str
    baskets: int
    version: int
    peers: tuple[AID, ...] = Field(description="The other sites that it knows of.")


class HoldPartition(_FromFile[Partition]):
    """Keep these baskets, in place of any others, as this site's part of a data set."""

    dataset: str = Field(min_length=1)
    baskets: BasketData | None = None


class DropPartition(Action[None]):
    """Take this site out of its data set; or another `site`, which has gone for good."""

    site: AID | None = None


class Membership(Concept):
    """One site's word to the others, that a site has joined their data set or left it."""

    dataset: str
    site: AID
    member: bool


class DescribePartition(Action[Partition]):
    dataset: str


class Counts(Concept):
    itemsets: tuple[tuple[str, ...], ...] = ()
    counts: tuple[int, ...]


class ProposeItemsets(Action[Counts]):
    """The locally frequent itemsets one item longer than `heavy`; single items if that is empty.

    `heavy` are frequent both here and overall, which takes `least` of `total` baskets.
    """

    version: int
    heavy: tuple[tuple[str, ...], ...]
    least: Positive
    total: Positive


class CountItemsets(Action[Counts]):
    """The local counts of the itemsets that other sites proposed."""

    version: int
    itemsets: tuple[tuple[str, ...], ...]


class MineDistributed(Action[ItemsetPage]):
    """FDM: the itemsets of a data set whose baskets stay at its sites."""

    dataset: str
    min_support: float | None = None
    min_count: int | None = None
    max_length: Positive | None = None
    sites: tuple[AID, ...] | None = Field(
        default=None, description="By default all, found in the DF."
    )
    page_size: PageSize = PAGE_SIZE


MINING = Ontology(
    "mining",
    *(
        member
        for name, member in list(globals().items())
        if name.isalpha() and isinstance(member, type) and member.__module__ == __name__
    ),
)
