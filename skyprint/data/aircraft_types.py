"""Whether an aircraft's type is that of its annotation or of its folder."""

from typing import TYPE_CHECKING

from skyprint.data.labels.finder import folded
from skyprint.data.labels.marks import Annotation, Mark
from skyprint.data.labels.names import is_generic, squeezed
from skyprint.data.problems import Problems
from skyprint.data.samples import has_classes

if TYPE_CHECKING:
    from skyprint.data.listing import Listed


def settle_types(entries: list[Listed], problems: Problems) -> None:
    """Give each mark its type: its own label where the labels tell types apart, else its folder's."""
    labels = {entry.label for entry in entries} - {""}
    folders = {squeezed(label): label for label in labels} if has_classes(labels) else {}
    annotated = [(entry, entry.annotation) for entry in entries if entry.annotation]
    # A model's guess says nothing about the user's folders.
    marked = [(entry, mark) for entry, own in annotated for mark in own.marks if not (folders and own.is_proposed)]
    named = [(entry, mark) for entry, mark in marked if not is_generic(mark.label)]
    names = {folded(mark.label) for _, mark in named}
    repeats_folders = all(squeezed(mark.label) == squeezed(entry.label) for entry, mark in named)
    says_more = 2 * len(named) > len(marked) and not repeats_folders
    by_label = len(names) > 1 and (says_more or not folders)
    if not by_label:
        _drop_other_objects(annotated)

    if by_label and 2 * sum(squeezed(mark.label) in folders for _, mark in named) < len(named):
        if folders and (bare := [entry for entry in entries if not entry.annotation]):
            problems.warnings.append(
                f"The annotations name other types than the folders, so {len(bare)} images without one, such as "
                f"{bare[0].path}, are left out. If the folders are types, put each image in that of its type."
            )
        for entry in entries:
            entry.label = ""
    are_all_alike = len(names) == 1 and 2 * len(named) > len(entries)  # as a tool's default name is
    for entry, annotation in annotated:
        for mark in annotation.marks:
            says_nothing = are_all_alike or is_generic(mark.label) or squeezed(mark.label) == squeezed(entry.label)
            if says_nothing or (annotation.is_proposed and entry.label):
                mark.label = entry.label
            elif by_label or squeezed(mark.label) in folders:
                mark.label = folders.get(squeezed(mark.label), mark.label)
            else:
                _overrule(mark, entry.label, annotation, problems)


def _drop_other_objects(annotated: list[tuple[Listed, Annotation]]) -> None:
    """A box with no points, and a name that no aircraft has, is a hangar or a lorry."""
    if names := {mark.label for _, own in annotated for mark in own.marks if mark.has_points}:
        for entry, own in annotated:
            own.marks = [mark for mark in own.marks if mark.label in {*names, entry.label} or is_generic(mark.label)]


def _overrule(mark: Mark, folder: str, annotation: Annotation, problems: Problems) -> None:
    if folder:
        problems.warnings.append(
            f"{annotation.file} says {mark.label!r}, which is no class folder, so it is taken as {folder!r}. "
            "If that is a type, move the image and this file to a folder of that name."
        )
    mark.label = folder
