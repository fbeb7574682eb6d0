"""The words and patterns by which cells and column names are recognised."""

import re
import unicodedata

_MONTH_STARTS = (
    "jan|ene|gen|jän|jaen",
    "feb|fev|fév",
    "mar|mär|mrz|mrt|maa",
    "apr|avr|abr",
    "may|mai|mei|maj|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|déc|des|dic",
)
_MONTH = rf"(?:{'|'.join(_MONTH_STARTS)})[a-zäéû]*"

# These are also run by Arrow, so they keep to the syntax that both engines know.
CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:z|\(?[a-z]{3,4}\)?)? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)?"
)
STAMP = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{1,5}}|{_MONTH})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?(?P<middle>\d{{1,4}}|{_MONTH})(?:st|nd|rd|th)?"
    rf"(?:[-/., ]+(?P<last>\d{{1,5}}))?\.?(?:(?:[t_:-]|,? +(?:- )?){CLOCK})?z?(?: - .*|/\d{{4}}-.*)?$"
)
COMPACT_STAMP = r"^([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)(?:\.0$|[T :_-]?(\d.*)?$)"

_NUMBER = re.compile(r"[-+−(]?(\d+([.,' \xa0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)([eEdD][-+]?\d+)?[-)*#%]?")
_CLOCK_CELL = re.compile(
    r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]\.?m\.?)? ?(z|utc|[+-]\d\d:?\d\d)?|\d\d? ?[ap]m|\d\d(:\d\d)? - \d\d(:\d\d)?"
)
_UNIT = (
    r"(?:°|º|deg(?:rees?)?[ _]?)(?:[cfkt]|true|celsius|north|east)?|%|percent|[kcmµun]?m|[hk]?pa|mb(?:ar)?|[kmg]?wh?|"
    r"[km]?j|k?g|s|secs?|seconds?|min|h|hrs?|hours?|d|days?|k|c|f|kts?|kn|knots?|mph|kph|kmh|mps|ft|in|inch(?:es)?|nmi|"
    r"psu|pp[mb]|oktas?|hz|rad|celsius|kelvin|(?:milli)?met(?:er|re)s?|grad|cfs"
)
_UNITS = re.compile(rf"(?i)(?:10\^\d+ )?(?:sq )?(?:(?:{_UNIT})(?:\^|\*\*)?[-⁻]?[\d¹²³]?[ /.·*]*){{1,4}}|[-1]")

TIME_PARTS = {
    "year": "year|years|yyyy|yy|yr|y|jahr|jaar|annee|an|ano|anno|ar|aar",
    "month": "month|mon|mo|mm|m|mnth|mth|monat|maand|mois|mes|mese|maned",
    "day": "day|dd|dy|d|da|dayofmonth|tag|dag|jour|dia|giorno",
    "day of year": "doy|dayofyear|yday|jday|julianday|jd|ddd",
    "hour": "hour|hours|hh|hh24|hr|h|he|hourending|hourofday|stunde|uur|heure|hora|ora|hhmm|hrmn",
    "minute": "minute|minutes|min|mn|mi|mm",
    "second": "second|seconds|sec|ss",
}
_TIME_NAME = re.compile(
    r"(?<!up)date|time(?!zone)|datum|zeit|fecha|tijd|stamp|epoch|yyyy|aaaa|^(t|dt|tid|dato|data|period|valid)$"
)


def plain_name(title: str) -> str:
    """Lower case letters and digits, without accents or anything in brackets."""
    bare = re.sub(r"[(\[].*", "", title) or title
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", bare).lower())


def month_number(word: str) -> int:
    """0 for a word that is no month."""
    return next((number for number, starts in enumerate(_MONTH_STARTS, 1) if re.match(starts, word.lower())), 0)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(_CLOCK_CELL.fullmatch(cell))


def is_date(cell: str) -> bool:
    """A date that could not be a number."""
    if is_number(cell):
        return False
    match = re.match(STAMP, cell)
    if not match:
        return bool(re.match(COMPACT_STAMP, cell) and re.fullmatch(r"(?i)[\dt :_+z-]+", cell))
    if re.match(r"\d+(\.\d+)?[ ,]+\d", cell) and not re.fullmatch(r"\d{4} \d\d \d\d( \d\d:.*)?", cell):
        return False  # numbers side by side
    first, middle = match["first"], match["middle"]
    return bool(match["last"]) or max(len(first), len(middle)) == 4 or not (first + middle).isdigit()


def is_units(text: str) -> bool:
    return bool(_UNITS.fullmatch(text))


def names_time(title: str) -> bool:
    return bool(_TIME_NAME.search(plain_name(title)))


def names_part(title: str, part: str) -> bool:
    return bool(re.fullmatch(rf"(?:local|utc|obs)?(?:{TIME_PARTS[part]})(?:utc|lst|local)?", plain_name(title)))
