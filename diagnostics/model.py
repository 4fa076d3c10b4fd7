"""The base of the data that crosses layers."""

from typing import Any

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)
