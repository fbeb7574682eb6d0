import openpyxl
import xarray as xr

from climgui.io.workbook_writer import write_workbook


def test_a_sheets_name_is_cut_as_excel_counts_it(tmp_path):
    table = xr.Dataset({"x": ("row", [1.0])})
    write_workbook({"🌊" * 20: table, "🌊" * 21: table, "'a/b": table}, [], tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames == ["🌊" * 15, "🌊" * 13 + " 2", "_a_b", "About"]
