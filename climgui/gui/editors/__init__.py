"""One editor for each kind of option. An editor gives what was typed, and the option itself judges that."""

from climgui.core.options import Option
from climgui.core.rows import FORMULA, Cell, Row
from climgui.gui.editors.base import Editor
from climgui.gui.editors.choices import ChoiceEditor, SuggestingEditor
from climgui.gui.editors.lists import ListEditor
from climgui.gui.editors.plain import DateEditor, NumbersEditor, PeriodEditor, SwitchEditor, TextEditor
from climgui.gui.editors.roles import InputEditor, InputsEditor, ResultEditor
from climgui.gui.editors.rows import ChoiceOrRowEditor, RowsEditor

_BY_KIND = {"numbers": NumbersEditor, "period": PeriodEditor, "result": ResultEditor}


def editor_for(option: Option, from_data: bool) -> Editor:
    """With `from_data`, the option's choices will be given by `set_choices`."""
    has_list = from_data or bool(option.choices) or option.kind in ("variable", "cluster")
    if option.kind in _BY_KIND:
        return _BY_KIND[option.kind](option)
    if option.kind == "input":
        return InputsEditor(option) if option.many else InputEditor(option)
    if option.rows:
        return RowsEditor(option, option.rows) if option.many else ChoiceOrRowEditor(option)
    if cells := _cells_of(option, has_list):
        # Conditions are mostly plain limits, which are rows, and now and then formulas.
        either = {"Formula": FORMULA} if option.kind == "formula" and option.row else {}
        return RowsEditor(option, {"Add": cells, **either})
    if option.many:
        return ListEditor(option) if has_list else TextEditor(option)
    if option.type is bool:
        return ChoiceEditor(option) if option.optional else SwitchEditor(option)
    if not has_list:
        return DateEditor(option) if option.kind == "date" else TextEditor(option)
    return SuggestingEditor(option) if option.open_ended or option.kind == "duration" else ChoiceEditor(option)


def _cells_of(option: Option, has_list: bool) -> Row:
    """Empty for an option that is not edited as rows."""
    if option.row:
        return option.row
    if option.kind == "entries":
        name, value = (part.capitalize() for part in option.parts)
        return Cell(name, empty="all" if option.name_optional else ""), Cell(value, before="=")
    if option.kind == "formula":
        return FORMULA
    if option.many and option.type is str and not has_list:
        return (Cell("Duration", "duration") if option.kind == "duration" else Cell("Name"),)
    return ()
