"""What a column's header says: its role and its unit."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

Roles = Mapping[str, str]
"""Each role's other names, best first, with ``_`` between a name's words."""

TIME: Roles = {
    "date": "check_date date_checked sample_date date_time datetime timestamp date_collected "
    "collection_date collected checked end_date end to datum fecha week_ending week_of",
    "time": "clock hour time_of_day",
    "week": "wk week_no week_number iso_week calendar_week kw",
    "year": "yr season",
    "month": "",
    "day": "",
}
SITE: Roles = {"site": "site_name"}
TRAP: Roles = {"trap": "trap_name trap_id trap_no trap_nr trap_number trap_code traps card name id"}
UNITS = re.compile(
    r"°? ?[cfk]|deg(rees?)?\.? ?[cfn]?|°[ne]?|celsius|fahrenheit|kelvin|[cm]?m|in(ch(es)?)?|\"|ft|%"
    r"|[hk]pa|mbar|mph|km/?h|(per |/).*|.*/.*|d|days?|nights?|weeks?|h|hours?|n|no\.?|#|counts?"
    r"|units?|number|dd|decimal degrees|(yyyy|dd|mm|hh)[-.:].*"
)
LAST_WORD = re.compile(
    r"(.+?)[ _,]+(°? ?[cf]|deg ?[cf]|[cm]m|in|inch(?:es)?|%|per[ _].*)|(.+)(°[cf]|%)"
)
"""A unit at the end of a header, with no brackets."""
TOTAL = re.compile(
    r"(?:^|_)((?:sub|grand)?totals?|sum|summe|gesamt|totaal|cumulative|to_date|ytd)(?:_|$)"
    r"|^(all|all_(traps|species|pests|sites))$|^(average|avg|mean)(?:_|$)|_(average|avg|mean)$"
)
"""A row or column that is worked out from others."""
REMARKS = re.compile(r"(^|_)(notes?|comments?|remarks?|description|scout|observer|by)(_|$)")


def key(text: str) -> str:
    """``Card Width``, ``cardWidth`` and ``CARD-WIDTH`` as ``card_width``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", unicodedata.normalize("NFKC", text))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_total(text: str) -> bool:
    return bool(re.search("[a-zA-Z]{3}", text) and TOTAL.search(key(text)))


def is_unit(text: str) -> bool:
    return bool(UNITS.fullmatch(unit_of(text)))


def unit_of(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.replace("º", "°")).casefold()
    return plain.strip("()[] ").replace("_", " ")


@dataclass(eq=False)
class Column:
    place: int
    header: str
    above: str = ""
    """The label of a group of columns, in a header of two rows."""
    unit: str = ""
    role: str = ""
    use: str = ""
    """What it was taken for, in words. Empty while it is unread."""

    def __post_init__(self) -> None:
        self.name = self.header
        """The header less its unit."""
        bracketed = re.fullmatch(r"(.+?) ?([(\[].*[)\]])", self.header)
        if bracketed and is_unit(bracketed[2]):
            self.name, self.unit = bracketed[1], unit_of(bracketed[2])
        elif worded := LAST_WORD.fullmatch(self.header.casefold()):
            name, unit = filter(None, worded.groups())
            self.name, self.unit = self.header[: len(name)], unit_of(unit)
        self.key = key(self.name)
        self.stem = key(re.sub(r"(?i)[(\[](?!min|max|low|high).*", "", self.name))
        """The key less any remark in brackets."""
        self.remark = unit_of(bracketed[2]) if bracketed else ""
        """What is in brackets, whether or not it is a known unit."""

    def __str__(self) -> str:
        return f"{self.above} {self.header}".strip() or f"column {self.place + 1}"


def names_of(roles: Roles) -> Iterator[tuple[str, str]]:
    """Each name with its role."""
    for role, others in roles.items():
        for name in (role, *others.split()):
            yield name, role
