"""The metrics that a task's `func` can name."""

from scoring.metrics import documents, general, settings
from scoring.metrics.base import Metric

# Part of every evaluator's hash. Raise it when a metric's verdicts change.
VERSION = 1

METRICS: dict[str, Metric] = {
    "exact_match": Metric(general.exact_match, "text", general.Anything),
    "match_in_list": Metric(general.match_in_list, "text", general.Texts),
    "match_lines": Metric(general.match_lines, "text", general.Texts),
    "check_include_exclude": Metric(general.check_include_exclude, "text", general.Substrings),
    "check_json_settings": Metric(general.check_json_settings, "text", general.Settings),
    "compare_text_file": Metric(general.compare_text_file, "text", "file"),
    "check_qt_max_volume": Metric(settings.check_qt_max_volume, "text", settings.MaxVolume),
    "check_auto_saving_time": Metric(settings.check_auto_saving_time, "file", settings.Minutes),
    "check_ods_cells": Metric(documents.check_ods_cells, "file", documents.Cells),
    "check_odt_paragraphs": Metric(documents.check_odt_paragraphs, "file", documents.Paragraphs),
    "check_odp_slides": Metric(documents.check_odp_slides, "file", documents.Slides),
}
