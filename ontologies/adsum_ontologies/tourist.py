"""The vocabulary of Tourist City. Times are seconds since 1970, in UTC."""

from typing import Annotated

from pydantic import Field

from adsum_ontologies.concept import Concept, Ontology

Latitude = Annotated[float, Field(ge=-90, le=90, allow_inf_nan=False)]
Longitude = Annotated[float, Field(ge=-180, le=180, allow_inf_nan=False)]


class Venue(Concept):
    """A place to visit. `radius` is in metres; `usual_minutes` is the length of a typical stay."""

    id: str = Field(min_length=1, max_length=200)
    name: str = ""
    category: str = "restaurant"
    lat: Latitude
    lon: Longitude
    radius: float = Field(default=30, gt=0, le=5000)
    usual_minutes: float = Field(default=45, gt=0, le=1440)


TOURIST = Ontology("tourist", Venue)
