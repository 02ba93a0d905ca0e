import json
from typing import Annotated, Literal

import pydantic
import pytest

from paraeval.core import records
from paraeval.core.errors import InputError, SettingError
from paraeval.core.records import Document, Record, Several


class Training(Record):
    epochs: int = pydantic.Field(3, ge=1, le=20)
    rate: float = pydantic.Field(0.1, ge=0)
    seeds: Several[Annotated[int, pydantic.Field(ge=1)]] = (1,)
    optimizer: Literal["adam", "adafactor"] = "adam"
    patience: int | None = pydantic.Field(None, ge=0)

    @pydantic.model_validator(mode="after")
    def _waits_within_the_run(self):
        if (self.patience or 0) > self.epochs:
            raise SettingError("patience is above epochs. Lower it.", "patience")
        return self


class Grid(Record):
    format: int
    model: str = pydantic.Field(description="A name or a folder.")
    training: Training = Training()
    arms: dict[str, Training] = pydantic.Field(default_factory=dict)
    runs: list[Training] = pydantic.Field(default_factory=list)


def toml(*lines):
    return Document.from_toml("grid.toml", ["format = 1", "model = 't5'", *lines])


def refusal(call, *arguments):
    with pytest.raises(InputError) as raised:
        call(*arguments)
    return str(raised.value)


def test_a_sound_file_becomes_a_record():
    grid = toml("[training]", "rate = 1", "seeds = [2, 3, 2]", "[arms.a]", "seeds = 7").validate(Grid)
    assert (grid.training.seeds, grid.arms["a"].seeds) == ((2, 3), (7,))
    assert repr(grid.training.rate) == "1.0"


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        ("epoks = 1", "Unknown setting 'epoks'. Did you mean 'epochs'?"),
        ("epochs = '1'", "epochs takes a whole number, not '1'."),
        ("epochs = true", "epochs takes a whole number, not True."),
        ("epochs = 21", "epochs cannot be 21. Give a value from 1 to 20."),
        ("rate = nan", "rate cannot be nan. Give a value from 0 up."),
        ("rate = 2024-01-01", "rate takes a number, not datetime.date(2024, 1, 1)."),
        ("seeds = [1, 0]", "seeds cannot be 0. Give a value from 1 up."),
        ("patience = -1", "patience cannot be -1. Give a value from 0 up."),
        ("optimizer = 'adma'", "Unknown value of optimizer 'adma'. Did you mean 'adam'?"),
        ("'patience' = 4", "patience is above epochs. Lower it."),
    ],
)
@pytest.mark.parametrize("table", [("training",), ("arms", "a.b")])
def test_a_fault_names_its_line_and_fix(setting, told, table):
    document = toml("[arms.other]", "epochs = 1", f"[{' . '.join(map(repr, table))}]  # a note", "", setting)
    assert refusal(document.validate, Grid) == f"grid.toml, line 7: {told}"
    assert refusal(document.validate, Training, *table) == f"grid.toml, line 7: {told}"


def test_a_mistyped_key_is_told_before_the_key_that_it_leaves_missing():
    document = Document.from_toml("grid.toml", ["format = 1", "modle = 't5'"])
    assert list(map(document.describe, records.problems(Grid, document.content))) == [
        "grid.toml, line 2: Unknown setting 'modle'. Did you mean 'model'?",
        "grid.toml: model is missing. Add it. (A name or a folder.)",
    ]


def test_a_value_in_place_of_a_table_is_refused():
    assert "line 3: arms takes a table" in refusal(toml("arms = 1").validate, Training, "arms", "a")
    assert "line 3: training takes a table" in refusal(toml("training = 1").validate, Training, "training")


def test_values_from_no_file_name_the_key_to_blame():
    with pytest.raises(SettingError, match=r"^seeds cannot be 0") as raised:
        records.validate(Training, {"seeds": [0]})
    assert raised.value.key == "seeds"


@pytest.mark.parametrize(("line", "told"), [("format = 2", "Upgrade"), ("format = true", "Start"), ("", "Start")])
def test_a_later_format_asks_for_an_upgrade(line, told):
    assert told in refusal(Document.from_toml("grid.toml", [line]).check_format, 1)


@pytest.mark.parametrize("text", ["{", "[]", "[" * 100_000, '{"a": ' + "1" * 5000 + "}"], ids=len)
def test_what_is_no_json_object_is_refused(text):
    assert refusal(Document.from_json, "grid.json", [text]).startswith("grid.json")


def test_a_fault_in_json_is_named_by_its_keys():
    lines = json.dumps({"format": 1, "model": "t5", "runs": [{}, {"seeds": [1, -77]}]}, indent=1).split("\n")
    told = refusal(Document.from_json("grid.json", lines).validate, Grid)
    assert told.startswith("grid.json, at runs.1.seeds.1: seeds cannot be -77")


def test_values_of_several_lines_and_repeated_tables_do_not_mislead_the_line():
    lines = ["format = 1", 'model = """', "[[runs]]", "seeds = 0", '"""', "[[runs]]", "seeds = 1", "[[runs]]"]
    document = Document.from_toml("grid.toml", [*lines, "seeds = [", "1,", "0,", "]"])
    assert refusal(document.validate, Grid).startswith("grid.toml, line 9: seeds cannot be 0")
