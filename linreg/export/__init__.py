"""Things to take away: one HTML file, or an Excel workbook."""

from collections.abc import Callable
from pathlib import Path

from linreg.base.errors import InputError
from linreg.base.files import replacing
from linreg.checks import Check
from linreg.descent.run import Run
from linreg.export.cover import Cover
from linreg.export.report import html_report
from linreg.export.workbook import workbook
from linreg.forecasting.outlook import Outlook
from linreg.model.model import Model

__all__ = ["Cover", "html_report", "report_writer", "workbook"]


def report_writer(
    path: str | Path, points: bool = True, title: str = "", conclusion: str = ""
) -> Callable[[Model, Run | None, Check | None, Outlook | None], None]:
    """Refuses an unknown kind of file now, before the work of fitting."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".html", ".htm", ".xlsx"):
        raise InputError(f"A report is written as .html or .xlsx, and {path} is neither.")

    def write(model: Model, run: Run | None, check: Check | None, outlook: Outlook | None) -> None:
        cover = Cover(
            title, conclusion, fitted.problem.source.name if (fitted := run or check) else ""
        )
        if suffix == ".xlsx":
            content = workbook(model, check, cover=cover, outlook=outlook)
        else:
            content = html_report(model, run, check, points, cover=cover, outlook=outlook)
        with replacing(path) as file:
            file.write(content)

    return write
