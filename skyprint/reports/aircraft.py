"""An aircraft model on labelled chips."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from skyprint.aircraft.calibration import gather_evidence, label_indices
from skyprint.aircraft.classifier import classify
from skyprint.aircraft.parts import part_outlines
from skyprint.aircraft.recognizer import Recognizer
from skyprint.aircraft.scores import calibration_error, heading_hits, keypoint_scores, point_errors, point_hits
from skyprint.data.batches import map_batches
from skyprint.data.points import is_known
from skyprint.data.samples import Sample
from skyprint.reports.charts import confusion_matrix, reliability_plot
from skyprint.reports.drawing import INK, RIGHT, WRONG
from skyprint.reports.pictures import SHEET_CHIPS, Chip, keypoint_sheet
from skyprint.reports.report import Report, Section, class_table, interval

SURE = 0.7  # an answer this confident that differs from the label makes the label suspect


def aircraft_report(recognizer: Recognizer, samples: Sequence[Sample]) -> Report:
    return _Results(recognizer, samples).report()


class _Results:
    def __init__(self, recognizer: Recognizer, samples: Sequence[Sample]) -> None:
        self.recognizer, self.samples = recognizer, samples
        evidence = gather_evidence(recognizer, samples)
        self.found, self.labelled = evidence.points, np.stack([sample.points for sample in samples])
        self.doubts = recognizer.doubt(evidence)
        self.labels = np.array([sample.label for sample in samples])
        self.is_typed = (self.labels != "") & bool(recognizer.types)
        self.types, self.confidences = np.full(len(samples), ""), np.zeros(len(samples))
        if recognizer.types:
            probabilities = recognizer.doubt.probabilities(evidence.logits)
            self.types = np.array(recognizer.types)[probabilities.argmax(axis=1)]
            self.confidences = probabilities.max(axis=1)
        self.is_right = np.where(self.is_typed, self.types == self.labels, np.nan)

    def report(self) -> Report:
        scores = {"uncertain": 1.0 * (self.doubts > 0.5), "top1": self.is_right}
        if self.is_typed.any():
            scores["top1_labelled_points"] = self._right_with_labelled_points()
        figures = {name: 100 * float(np.nanmean(own)) for name, own in scores.items() if np.isfinite(own).any()}
        figures |= {"images": len(self.samples), **keypoint_scores(self.found, self.labelled)}
        is_known_type = label_indices(self.recognizer, self.samples)[self.is_typed] >= 0
        if is_known_type.any():
            figures["ece"] = calibration_error(self.confidences[self.is_typed], self.is_right[self.is_typed])
            if not is_known_type.all():
                figures["unknown_auroc"] = 100 * float(roc_auc_score(~is_known_type, self.doubts[self.is_typed]))
        # The points of one aircraft fail together, so its share of them is one score.
        scores["pck"] = np.ma.masked_invalid(point_hits(self.found, self.labelled)).mean(axis=1).filled(np.nan)
        scores["heading_within_10"] = heading_hits(self.found, self.labelled)
        return Report(
            "Aircraft recognition", figures, {name: interval(own) for name, own in scores.items()}, self._draw
        )

    def _right_with_labelled_points(self) -> np.ndarray:
        recognizer, classifier = self.recognizer, self.recognizer.classifier
        assert classifier is not None

        def are_right(batch: list[Sample]) -> np.ndarray:
            logits, _ = classify(classifier, [s.read() for s in batch], np.stack([s.points for s in batch]))
            return logits.argmax(axis=1) == label_indices(recognizer, batch)

        complete = [sample for sample in self.samples if sample.label and is_known(sample.points).all()]
        return np.fromiter(map_batches(are_right, complete, classifier.pace, "Classifying"), float)

    def _draw(self) -> Iterator[Section]:
        farthest_point = np.nan_to_num(point_errors(self.found, self.labelled)).max(axis=1)
        worst = np.lexsort((-self.doubts, -farthest_point, self.is_right != 0))[:SHEET_CHIPS]
        text = "Wrong types first, then the points that lie farthest from their labels."
        yield Section("worst", "Worst cases", text, keypoint_sheet([self._chip(i) for i in worst]))
        if not self.is_typed.any():
            return
        labels, types = self.labels[self.is_typed].tolist(), self.types[self.is_typed].tolist()
        yield class_table(self.labels, self.is_right, "top-1")
        yield Section("confusion", "Confusion", "Images by label and by answer.", confusion_matrix(labels, types))
        plot = reliability_plot(self.confidences[self.is_typed], self.is_right[self.is_typed])
        text = "On the dashed line, confidence means what it says. The numbers count images."
        yield Section("reliability", "Reliability", text, plot)
        surest_first = np.argsort(-self.confidences).tolist()
        suspects = [i for i in surest_first if self.is_right[i] == 0 and self.confidences[i] > SURE]
        rows = [[self.samples[i].name, self.labels[i], self.types[i], f"{self.confidences[i]:.0%}"] for i in suspects]
        text = "The model is sure of another type than the label."
        yield Section("suspects", "Likely wrong labels", text, table=[["file", "label", "answer", "confidence"], *rows])

    def _chip(self, i: int) -> Chip:
        sample, classifier = self.samples[i], self.recognizer.classifier
        if classifier is None:
            return Chip(sample.read(), self.found[i], sample.points, sample.path.name[-24:])
        is_wrong, spec = self.is_right[i] == 0, classifier.spec
        title = f"{self.types[i]} {self.confidences[i]:.0%}" + f"\nlabel: {sample.label}" * bool(is_wrong)
        boxes = part_outlines(self.found[i], spec.size, spec.posture) if spec.parts else None
        colour = WRONG if is_wrong else RIGHT if self.is_typed[i] else INK
        return Chip(sample.read(), self.found[i], sample.points, title, colour, boxes)
