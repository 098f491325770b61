"""From a folder of radiographs to indications, verdicts and a report. No torch."""

from weld_mm.inspection.grading import Grade, Verdict, grade_weld
from weld_mm.inspection.indications import Film, Indication
from weld_mm.inspection.model import Model
from weld_mm.inspection.rules import Rules
from weld_mm.inspection.run import Summary, inspect_paths

__all__ = ["Film", "Grade", "Indication", "Model", "Rules", "Summary", "Verdict", "grade_weld", "inspect_paths"]
