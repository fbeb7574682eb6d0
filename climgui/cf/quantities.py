"""What a variable is: the table of quantities, and the patterns by which names are recognised.

`identify` decides once, when a source is opened, and the key is kept in the attribute `quantity`. Everything later
asks `quantity_of`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.units import Conversion, conversion, measures, parse_units, same_units
from climgui.core.errors import ClimguiError, did_you_mean

if TYPE_CHECKING:
    import xarray as xr

Attrs = Mapping[Any, Any]


@dataclass(frozen=True)
class Quantity:
    """One kind of variable, and how it is recognised.

    `words` is searched for in the standard name, the long name and the name, in lower case, with a space between
    words and 0 for each number. `codes` must be the name or its start, as in `hs_10`. `weak_codes` stand for other
    things too, and count only with fitting units. Known units of another dimension rule a quantity out.
    """

    key: str
    label: str
    standard_name: str = ""  # of the CF conventions, where one fits every variable of this kind
    units: str = ""  # the usual ones
    bounds: tuple[float, float] = (-math.inf, math.inf)  # in `units`; no real value lies outside
    _: KW_ONLY
    kind_of: str = ""  # the key of the wider quantity, as a gust is a wind speed
    is_amount: bool = False  # adds up over time, unless its units make it a rate
    is_difference: bool = False  # so 1 °C of it is 1 K
    other_units: tuple[str, ...] = ()  # of other dimensions in which it is given
    words: str = ""
    codes: str = ""
    weak_codes: str = ""
    unless: str = ""  # words that rule it out

    @property
    def family(self) -> str:
        """The key that it shares with its like: "temperature" for a minimum, a dew point or the sea's."""
        return self.kind_of or self.key

    @property
    def is_direction(self) -> bool:
        return self.key == "direction"

    @property
    def is_water(self) -> bool:
        """Precipitation, evaporation or runoff, which are given as depths, as masses, or as rates of either."""
        return self.other_units == _WATER

    @property
    def is_label(self) -> bool:
        return self.key == "label"

    @property
    def has_true_zero(self) -> bool:
        """Whether 0 is the same in all its units, so that signs and ratios are too. Not so for temperatures."""
        return self.family != "temperature"

    def conversion(self, old: str, new: str, *, of_differences: bool = False) -> Conversion | None:
        """`units.conversion` for values of this quantity. A difference takes no offset: 1 °C of it is 1 K.

        `of_differences` says that the values are anomalies or differences of the quantity.
        """
        change = conversion(old, new)
        return change._replace(offset=0.0) if change and (self.is_difference or of_differences) else change

    def bounds_in(self, units: str) -> tuple[float, float]:
        """`bounds` in other units. Where those are unknown, only a floor of 0 that holds in any units is kept."""
        low, high = self.bounds
        change = self.conversion(self.units, units)
        if change is None or change.step_power:
            return (0.0 if low >= 0 and not self.is_direction else -math.inf), math.inf
        return low * change.scale + change.offset, high * change.scale + change.offset


ICE_EDGE = 0.15  # of complete cover: where open water ends
_AIR, _POSITIVE = (-120.0, 70.0), (0.0, math.inf)
_WATER = ("mm/d", "kg m-2", "kg m-2 s-1")
_TEMP = r"(temp(?!o)|\bt 0 m\b(?! 0))"
_WAVES = r"(wave|swell).*(height|\bh[gs]?t?\b)|significant height|height of.*(wave|swell)|wellenh"
_HS = r"h_?s|hm[0o]|hsig|htsgw(sfc)?|swh|wvht|vhm0|vavh|vghs"
_WIND_SEA = r"swell|wind ?(sea|wave)|partition"
_NOT_WIND = r"sea water|current|\bice\b|stokes|stress|flux|drift|shear|ocean"
_NOT_COVER = r"thick|temp|veloc|drift|speed|\bage\b"


def _component(letters: str, words: str) -> str:
    axis = rf"(\b[{letters}]\b|{words})"
    return rf"\b[{letters}] ?wi?nd|wi?nd ?[{letters}]\b|{axis}.*wind|wind.*{axis}"


# The first row that fits is taken, so the narrow stand before the wide.
# fmt: off
_TABLE = (
    Quantity("label", "label"),
    Quantity("direction", "direction", "", "degree", (-180, 360)),
    Quantity("precipitation", "precipitation", "lwe_thickness_of_precipitation_amount", "mm", _POSITIVE,
             is_amount=True, other_units=_WATER),
    Quantity("temperature_difference", "temperature range or anomaly", "", "K", is_difference=True),
    Quantity("difference", "anomaly or spread", is_difference=True),
    Quantity("ice_cover", "ice cover", "sea_ice_area_fraction", "1", (0, 1), unless=_NOT_COVER,
             words=r"\b(sea)?ice(\b|conc|cov|frac)", codes=r"[as]ice|fice|sic|siconca?|ci|icec|frseaice"),
    Quantity("wave_period", "wave period", "", "s", (0, 40), unless=r"return period|forecast|averaging",
             words=r"(wave|peak|swell|mean|crossing|energy|dominant|average).*period|^period$|wellenperiode",
             codes=r"tp|tm|tz|te|tpk|tps|dpd|apd|mwp|pp1d|mp[12]|mpts|mpww|vtpk|vtm|t0m|t0\d|perpw|swper|wvper|swp|wwp",
             weak_codes=r"tmp|ptp|per|period"),
    Quantity("maximum_wave_height", "highest wave", "sea_surface_wave_maximum_height", "m", (0, 50),
             kind_of="wave_height", unless="significant",
             words=r"max.*wave.*height|wave max.*height", codes=r"hmax|vcmx|vzmx"),
    Quantity("partial_wave_height", "height of swell or wind sea", "", "m", (0, 30), kind_of="wave_height",
             unless=r"combined|wind waves? and swell",
             words=rf"({_WIND_SEA}).*(height|\bh[gs]?t?\b)|height.*({_WIND_SEA})",
             codes=rf"({_HS})[\W_]*(sea|swell|sw|ww|wind)|shww|shts|phs|swvht|wwh|wvhgt|swell"),
    Quantity("wave_height", "significant wave height", "sea_surface_wave_significant_height", "m", (0, 30),
             words=_WAVES, codes=_HS),
    Quantity("eastward_current", "eastward current", "eastward_sea_water_velocity", "m/s", (-15, 15),
             words=r"(eastward|\b[ux]\b).*(sea water|current)|(sea water|current).*(eastward|\b[ux]\b)",
             codes=r"uo|ucur|uogrd|water_u"),
    Quantity("northward_current", "northward current", "northward_sea_water_velocity", "m/s", (-15, 15),
             words=r"(northward|\b[vy]\b).*(sea water|current)|(sea water|current).*(northward|\b[vy]\b)",
             codes=r"vo|vcur|vogrd|water_v"),
    Quantity("current_speed", "current speed", "sea_water_speed", "m/s", (0, 15),
             words=r"(current|sea water) ?speed|ocean current velocity", codes=r"cspd|hcsp", weak_codes=r"cur(rent)?"),
    Quantity("eastward_wind", "eastward wind", "eastward_wind", "m/s", (-200, 200), unless=_NOT_WIND,
             words=_component("ux", "eastward|zonal"), codes=r"\d*u$|u_?\d+|uas?|ugrd\w*"),
    Quantity("northward_wind", "northward wind", "northward_wind", "m/s", (-200, 200), unless=_NOT_WIND,
             words=_component("vy", "northward|meridional"), codes=r"\d*v$|v_?\d+|vas?|vgrd\w*"),
    Quantity("wind_gust", "wind gust", "wind_speed_of_gust", "m/s", (0, 150), kind_of="wind_speed",
             unless=r"\bdir|hour in",
             words=r"(\b|wind)gust|windspitze|windstoot|rafale", codes=r"gst|fxx?|i?10fg|fg10|wsf[125g]|wsgsmax"),
    Quantity("wind_speed", "wind speed", "wind_speed", "m/s", (0, 200), unless="direction|hour in",
             words=r"wind ?(speed|spd|geschw|snelheid)|"
                   r"^wind\b(?! (dir|sea|wave|stress|chill|power|gen|on|off|farm|energy))",
             codes=r"ws|wspd|w\d+|ff|fg|fhx?|fhvec|wnd|awnd|sfcwind(max)?|si\d+|\d+si|sknt",
             weak_codes=r"f|fm|w|wsc|speed"),
    Quantity("dew_point", "dew point", "dew_point_temperature", "°C", _AIR, kind_of="temperature",
             words=r"\bdew ?p|taupunkt|dauwpunt", codes=r"d2m|2d|td|tdps|tdew|dewp|t2mdew|dwp[cf]", weak_codes=r"dpt?"),
    Quantity("sea_temperature", "sea temperature", "sea_water_temperature", "°C", (-5, 45), kind_of="temperature",
             unless=r"\bair\b|\bice\b", words=r"\b(sea|water|ocean)\b.*temp", codes=r"sst|tos|wtmp|thetao"),
    Quantity("other_temperature", "temperature", "", "°C", (-273.15, math.inf), kind_of="temperature",
             words=rf"(soil|skin|ground|grass|erdb|potential|brightness|radiat|apparent|bulb|ice|snow|multiday|pan).*{_TEMP}|"
                   rf"{_TEMP}.*(soil|skin|ground\b(?<!above ground)|grass|erdb|radiat)|heat index|wind ?chill",
             codes=r"skt|stl\d|tsl|tgk"),
    Quantity("maximum_temperature", "maximum air temperature", "air_temperature", "°C", _AIR, kind_of="temperature",
             words=rf"\bmax.*{_TEMP}|{_TEMP}.*\bmax", codes=r"t(as|a|2m)?[\W_]?max|txk?|mx2t|maxt"),
    Quantity("minimum_temperature", "minimum air temperature", "air_temperature", "°C", _AIR, kind_of="temperature",
             words=rf"\bmin.*{_TEMP}|{_TEMP}.*\bmin", codes=r"t(as|a|2m)?[\W_]?min|tnk?|mn2t|mint"),
    Quantity("temperature", "air temperature", "air_temperature", "°C", _AIR, words=rf"(\b|air|luft){_TEMP}",
             codes=r"t$|tas|t2m?|2t|tg|t_?(as)?(mean|avg|air)|tmk|tt_tu|atmp|tmp[cf]",
             weak_codes=r"t|ta|tt|tm|tmp|air"),
    Quantity("sea_level_pressure", "sea-level pressure", "air_pressure_at_mean_sea_level", "hPa", (850, 1100),
             words=r"sea ?level.*pres|pres.*(sea ?level|\bmsl)|\b(msl|m?slp)\b", codes=r"psl|prmsl|mslet|qff|qnh",
             weak_codes=r"pp|pg", kind_of="pressure"),
    Quantity("surface_pressure", "surface pressure", "surface_air_pressure", "hPa", (300, 1100),
             kind_of="pressure", unless="vapou?r|partial",
             words=r"(surface|station|stn) (air )?pres|luftdruck station", codes=r"psfc", weak_codes=r"sp|ps"),
    Quantity("pressure", "pressure", "", "hPa", _POSITIVE, words=r"\bpres(s|sure)?\b|druck|\bbaro(m|\b)"),
    Quantity("geopotential", "geopotential or its height", "geopotential_height", "m", other_units=("m2 s-2",),
             unless=r"surface geopotential|orograph", words="geopotential", codes=r"zg|hgt|gh|z$|z_?\d{3,4}"),
    Quantity("water_level", "water level", "sea_surface_height", "m",
             words=r"(sea surface|sea level|water|tid(e|al)) ?(height|elevation|level)|^sea level$|surge|wasserstand",
             codes=r"zos|ssh|wlv|zeta|tide"),
    Quantity("relative_humidity", "relative humidity", "relative_humidity", "%", (0, 105), unless="specific|absolute",
             words=r"rel\w* ?(hum|feuchte)|^humidity|relative.*humidity", codes=r"rh|hurs?|rhum|relh|upm|rf_tu",
             weak_codes=r"r|2r|u|ug|un|ux|hu"),
    Quantity("specific_humidity", "specific humidity", "specific_humidity", "kg/kg", (0, 0.1),
             words=r"specific humidity|vapou?r mixing ratio", codes=r"huss?|qv2m|spfh|shum", weak_codes=r"q|2sh"),
    Quantity("cloud_cover", "cloud cover", "cloud_area_fraction", "%", (0, 100),
             words=r"cloud ?(cover|area|amount|frac)|cloudiness|bedeckung|bewolking",
             codes=r"[thlm]cc|clt|tcdc|cldtot", weak_codes=r"cc|n|ng|nm"),
    Quantity("sunshine", "sunshine duration", "duration_of_sunshine", "h", _POSITIVE, is_amount=True,
             words=r"sunshine|sonnenschein|zonneschijn", codes=r"sund|sdk|tsun|sunsd", weak_codes=r"sq|ss|sun"),
    Quantity("net_radiation", "net radiation", "", "W m-2", other_units=("J m-2",),
             words=r"\bnet\b.*(radiation|(short|long) ?wave)", weak_codes=r"ssr|str|tsr|ttr|swgnt"),
    Quantity("radiation", "radiation", "", "W m-2", (0, 1500), other_units=("J m-2",),
             words=r"radiation|irradiance|(short|long) ?wave|strahlung|straling",
             codes=r"ssrd|srad|strd|r[sl]ds|swgdn|d[sl]wrf|ghi|dni|dhi|allsky_sfc", weak_codes=r"qq?"),
    Quantity("snow_depth", "snow depth", "surface_snow_thickness", "cm", _POSITIVE,
             words=r"snow ?(depth|thickness|on gr)|schneeh|sneeuwhoogte", codes=r"snwd|snd|sde|snod|shk",
             weak_codes="sd"),
    Quantity("new_snow", "depth of new snow", "", "cm", _POSITIVE, is_amount=True,
             words=r"^((total|new|fresh) )?snow$|neuschnee"),
    # ECMWF counts evaporation as negative, and dew is so everywhere.
    Quantity("evaporation", "evaporation", "lwe_thickness_of_water_evaporation_amount", "mm", is_amount=True,
             other_units=_WATER, words=r"evapo|verdunstung|verdamping", codes=r"evspsbl|evap|ev24|et0|pev",
             weak_codes=r"e|et|pet"),
    Quantity("runoff", "runoff", "runoff_amount", "mm", _POSITIVE, is_amount=True, other_units=_WATER,
             words=r"run ?off", codes=r"mrros?", weak_codes=r"s{0,2}ro"),
    Quantity("discharge", "river discharge", "water_volume_transport_in_river_channel", "m3/s",
             words=r"discharge|stream ?flow|^flow$|abfluss|river channel", weak_codes=r"q|dis"),
    Quantity("power", "electric load or power", "", "MW", other_units=("MWh",),
             words=r"\b(load|demand|power|generation)\b"),
    Quantity("other", "other"),
)
# fmt: on
QUANTITIES = {quantity.key: quantity for quantity in _TABLE}
_BY_UNITS_ALONE = {"K": "other_temperature", "hPa": "pressure", "MW": "power"}

_DIRECTION_WORDS = re.compile(r"direction|richtung|richting|retning|direcci[oó]n|bearing|heading")
_DIRECTION_CODES = re.compile(
    r"(w|wind|wnd|wave|swell|cur|curr|current|p|m|peak|mean|s|sw|ww|g|gust|v)?dir[pm]?|dirpw|wvdir|"
    r"wd[fr]?|gdr|[mp]wd|mdww|mdts|[sw]wd|thq|drct|ddvec|vmdr|vped"
)
# Codes that also stand for dew point, depth, diameter or the day of the month.
_WEAK_DIRECTION_CODES = re.compile(r"d|dd|ddd|dp|dm|dpm|th|thm|thp|theta")
_NOT_A_DIRECTION = re.compile(
    r"spread|\bspr\b|width|\bstd|\bsd\b|deviation|sigma|\bflag|quality|octant|sector|\bdew|"
    r"radiation|irradiance|\b(sin|cos|sw|rad)\b|component|spectr|[xyuv] direction"
)
_PRECIPITATION_WORDS = re.compile(
    r"pr[eé]cip|\brain|snowfall|niederschlag|neerslag|pluie|lluvia|nedb[oø]r|\bp\d\d[im]\b"
)
_PRECIPITATION_CODES = re.compile(r"pr|prc|prsn|lsp|rr|rsk|prcp|ppt|pcp|apcp|prate|prec|prcptot|prectot(corr)?|mtpr")
# As often a wave's peak period, a phase speed and relative humidity.
_WEAK_PRECIPITATION_CODES = ("tp", "cp", "rh")
_NOT_PRECIPITATION = re.compile(
    r"precipitable|probab|type|form\b|\bind\b|\bflag|quality|hours|duration|days|fraction|cover|number|count"
)
_WATER_UNITS = re.compile(r"(?i)(mm|cm|m|in|inch(es)?|kg)(\b|_|\d).*|(milli|centi)met.*|kgm-2.*|mm[sdh].*")
_PART_OF_PRECIPITATION = re.compile(
    r"rain(?!fall)|snow|convective|large scale|shower|max|multiday|^(prc|prsn|cp|lsp)\b"
)
_DIFFERENCE = re.compile(
    r"anom|differen|\bdiff\b|(?<!medium )(?<!extended )\brange\b|\bdtr\b|perturb|\berror\b|spread|\bstd|deviation|"
    r"\bbias\b(?! (corr|adj))|(?<!climate )\bchange\b|\bdelta\b(?! (meth|chan))|\btrend\b|tendency|depression|"
    r"deg(ree)? days|\b[hc]dd\b"
)


def identify(name: str, attrs: Attrs, values: np.ndarray | None = None) -> Quantity:
    """What a variable is, from its standard name, long name, name and units, in that order.

    `values`, of any shape, settle whether a doubtful name such as `dp` is a direction. A key in `attrs["quantity"]` is
    not looked at.
    """
    if "flag_meanings" in attrs or "flag_values" in attrs:
        return QUANTITIES["label"]
    units = str(attrs.get("units", "")).strip()
    texts = [str(text) for text in (attrs.get("standard_name"), attrs.get("long_name"), name) if text]
    description = re.sub(r"[\W_]+", " ", " ".join(texts).lower())
    codes = re.findall(r"[^\W\d_]+", name.lower())
    if _is_direction(description, codes, units, values):
        return QUANTITIES["direction"]
    if _is_precipitation(description, codes, units) and "anomal" not in description:
        return QUANTITIES["precipitation"]
    found = _narrowest(_candidates(name, [words_of(text) for text in texts], units)) or _by_units(units)
    is_spread = re.search(r": (standard_deviation|range)\b", str(attrs.get("cell_methods", "")))
    if is_spread or _DIFFERENCE.search(description) or "difference" in str(attrs.get("units_metadata", "")):
        return difference_of(found)
    return found


def difference_of(quantity: Quantity) -> Quantity:
    """What its anomalies and spreads are."""
    is_temperature = quantity.family in ("temperature", "temperature_difference")
    return QUANTITIES["temperature_difference" if is_temperature else "difference"]


def quantity_of(variable: xr.DataArray | xr.Variable | Attrs, name: str = "") -> Quantity:
    """What was decided on opening, from a variable or its attributes.

    One that holds no known key, as in older results, is identified now. Give `name` with bare attributes for that.
    """
    attrs = variable if isinstance(variable, Mapping) else variable.attrs
    decided = QUANTITIES.get(str(attrs.get("quantity")))
    return decided or identify(name or str(getattr(variable, "name", None) or ""), attrs)


def quantity_named(key: str) -> Quantity:
    """The quantity that a user names, with spaces or hyphens for underscores if they like."""
    quantity = QUANTITIES.get(re.sub(r"[\s-]+", "_", key.strip().lower()))
    if quantity is None:
        known = sorted(QUANTITIES)
        raise ClimguiError(
            f"There is no quantity {key!r}.{did_you_mean(key, known)} Choose from {', '.join(known)}.",
            "quantity",
        )
    return quantity


def first_variable(variables: Mapping[Any, Any], *keys: str) -> str | None:
    """The name of the first variable of the first of these quantities that has one.

    `variables` is a Dataset, or attributes by name. Wholes come before parts: all precipitation before snow, the
    significant wave height before that of the swell, and the wind speed before gusts.
    """
    quantities = {str(name): quantity_of(variable, str(name)) for name, variable in variables.items()}

    def is_part(name: str, key: str) -> bool:
        if key != "precipitation":
            return quantities[name].key != key
        long_name = getattr(variables[name], "attrs", variables[name]).get("long_name", "")
        return is_part_of_precipitation(words_of(f"{name} {long_name}"))

    for key in keys:
        if names := [name for name, quantity in quantities.items() if key in (quantity.key, quantity.family)]:
            return min(names, key=lambda name: is_part(name, key))
    return None


def as_fraction(cover: np.ndarray, units: str) -> np.ndarray:
    """A cover of ice or cloud from 0 to 1. Without known units, its highest value shows tenths or per cent."""
    change = conversion(units, "1")
    if change is not None and not change.step_power and change.scale != 1:
        return cover * change.scale
    highest = np.fmax.reduce(cover, axis=None, initial=0)
    if highest <= 1.5:  # models overshoot a little
        return cover
    return cover / (10 if highest <= 10 else 100)


def likely_units(quantity: Quantity, units: str, low: float, high: float) -> str | None:
    """The units that values from `low` to `high` must have, where this quantity cannot have them in `units`."""
    if quantity.family == "temperature":
        if same_units(units, "K") and low > -95 and high < 70:
            return "degC"
        if same_units(units, "degC") and low > 170 and high < 345:
            return "K"
    if quantity.key in ("sea_level_pressure", "surface_pressure"):
        if same_units(units, "Pa") and low > 400 and high < 1100:
            return "hPa"
        if same_units(units, "hPa") and low > 40_000:
            return "Pa"
    return None


def is_direction(variable: xr.DataArray) -> bool:
    """Degrees on a circle, where 359 lies next to 0."""
    return variable.attrs.get("quantity") == "direction"


def is_precipitation(variable: xr.DataArray) -> bool:
    return variable.attrs.get("quantity") == "precipitation"


def units_of(variable: xr.DataArray) -> str:
    """Empty where the file states none."""
    return str(variable.attrs.get("units", ""))


def _is_direction(description: str, codes: list[str], units: str, values: np.ndarray | None) -> bool:
    named = bool(_DIRECTION_WORDS.search(description)) or any(map(_DIRECTION_CODES.fullmatch, codes))
    hinted = bool(codes and _WEAK_DIRECTION_CODES.fullmatch(codes[0]))
    if not (named or hinted) or _NOT_A_DIRECTION.search(description):
        return False
    in_degrees = parse_units(units, everyday=True) == parse_units("degree")
    if units not in ("", "-", "1") and not in_degrees:
        return False
    known = np.empty(0) if values is None else values[np.isfinite(values)]
    if known.size == 0:
        return named or in_degrees
    low, high = known.min(), known.max()
    if low < -180 or high > 361:
        return False
    if in_degrees:
        return True
    # Without units, small numbers are octants, tens of degrees or radians.
    return bool(high > 36) if named else bool(low >= 0 and high > 180)


def _is_precipitation(description: str, codes: list[str], units: str) -> bool:
    code = codes[0] if codes else ""
    is_dwds = units == "mm" and re.fullmatch(r"r1|rs|rws \d+", description)
    if is_dwds or (code in _WEAK_PRECIPITATION_CODES and units and not re.match(r"m[ /]?s", units.lower())):
        is_named = True
    else:
        is_named = bool(_PRECIPITATION_WORDS.search(description) or _PRECIPITATION_CODES.fullmatch(code))
    if not is_named or _NOT_PRECIPITATION.search(description):
        return False
    # The pattern admits amounts over any span, such as mm/3h.
    return not units or bool(_WATER_UNITS.fullmatch(units) or _fits(QUANTITIES["precipitation"], units))


def names_a_quantity(words: str) -> bool:
    """Whether these `words_of` a name say what it is, and are no mere code."""
    return bool(_described_by(words) or _PRECIPITATION_WORDS.search(words) or _DIRECTION_WORDS.search(words))


def is_part_of_precipitation(words: str) -> bool:
    return bool(_PART_OF_PRECIPITATION.search(words))


def words_of(text: str) -> str:
    """In lower case, with a space between words and 0 for each number, as the patterns take them."""
    text = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\d+", " 0 ", text))
    return " ".join(text.lower().split())


def _candidates(name: str, texts: list[str], units: str) -> Iterator[Quantity]:
    """The quantities that each text and then the name's code stand for, but for those that are ruled out."""
    description = " ".join(texts)
    for quantities in (*map(_described_by, texts), _coded_as(name.lower(), units)):
        for quantity in quantities:
            if (
                not (quantity.unless and re.search(quantity.unless, description))
                and _fits(quantity, units) is not False
            ):
                yield quantity
                break


def _narrowest(candidates: Iterator[Quantity]) -> Quantity | None:
    """The first, unless a later one says more: `tasmax` has the standard name of any air temperature."""
    first = next(candidates, None)
    if first is None:
        return None
    return next((later for later in candidates if later.kind_of == first.key), first)


@lru_cache(maxsize=4096)
def _described_by(words: str) -> tuple[Quantity, ...]:
    return tuple(quantity for quantity in _TABLE if quantity.words and re.search(quantity.words, words))


def _coded_as(name: str, units: str) -> list[Quantity]:
    if not _code_pattern("").match(name):  # most columns of a wide table
        return []
    sure = [quantity for quantity in _TABLE if quantity.codes and _code_pattern(quantity.codes).match(name)]
    weak = [quantity for quantity in _TABLE if quantity.weak_codes and _code_pattern(quantity.weak_codes).match(name)]
    return sure + [quantity for quantity in weak if _fits(quantity, units)]


@lru_cache(maxsize=256)
def _code_pattern(codes: str) -> re.Pattern[str]:
    """For a name that starts with one of these codes, or with any in the table if they are empty."""
    codes = codes or "|".join(filter(None, (own for q in _TABLE for own in (q.codes, q.weak_codes))))
    return re.compile(rf"({codes})($|[\d\W_]|(?<=\d)[mn](\b|_))")


@lru_cache(maxsize=4096)
def _fits(quantity: Quantity, units: str) -> bool | None:
    """Whether the quantity can be measured in these units. `None` if they are absent or unknown."""
    if parse_units(units) is None:
        return None
    if quantity.key == "wave_period":  # a period in days is that of a rain gauge or a record
        return same_units(units, "s")
    return any(measures(units, like) for like in (quantity.units, *quantity.other_units))


def _by_units(units: str) -> Quantity:
    if parse_units(units, everyday=True) is None:
        return QUANTITIES["other"]
    return QUANTITIES[next((key for like, key in _BY_UNITS_ALONE.items() if measures(units, like)), "other")]
