"""Finding uses of names and modules that the change has certainly removed."""

import glob
import re
import sys
from pathlib import PurePosixPath

from bug_hunter.core.contracts import Severity
from bug_hunter.graph.resolve import MODULE, OPAQUE, Value
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import (
    ALIAS,
    ANY_NAME,
    CLASS,
    IMPORT,
    INSTANCE,
    NAMESPACE,
    STARS,
    STEP,
    SUPER,
)
from bug_hunter.languages.test_code import is_test
from bug_hunter.reviewers.graph.breakage import REMOVED_MODULE, REMOVED_SYMBOL, Fault
from bug_hunter.reviewers.graph.versions import Versions

_BUILT_SUFFIXES = (".pyx", ".pyi", ".so", ".pyd", ".in", ".json", ".vue", ".svelte", ".proto")
_HOLDERS = (CLASS, INSTANCE, NAMESPACE, SUPER)


def removal(versions: Versions, file: str, reference: str) -> Fault | None:
    """The fault of a reference whose last step finds nothing."""
    before, _, name = reference.rpartition(STEP)
    if not before:
        is_import = name.startswith(IMPORT)
        return (_removed_module if is_import else _removed_global)(versions, file, name)
    holder = versions.after.resolver.evaluate(file, before)
    if holder and holder.kind == MODULE:
        return _removed_export(versions, file, holder, name)
    return _removed_member(versions, holder, name) if holder and holder.kind in _HOLDERS else None


def _removed_module(versions: Versions, file: str, name: str) -> Fault | None:
    specifier = name.removeprefix(IMPORT)
    module = versions.before.resolver.layout.locate(specifier, versions.old_path(file))
    return None if module is None else _module_fault(versions, file, module, specifier)


def _module_fault(versions: Versions, file: str, module: str, specifier: str) -> Fault | None:
    old_files = versions.before.resolver.layout.files_of(module)
    if not old_files or _may_come_from_elsewhere(versions, old_files[0], specifier):
        return None
    edit = versions.by_old_path.get(old_files[0])
    if edit and edit.leaves_old_path:
        fate = "deletes it" if edit.new_text is None else f"moves it to {edit.path}"
        text = f"`{specifier}` is still imported here from {edit.old_path}, but this change {fate}."
    elif versions.old_path(file) != file and specifier.startswith("."):
        text = f"This change moves this file, so `{specifier}` no longer leads to {old_files[0]}."
    else:
        return None
    return Fault(REMOVED_MODULE, text, _severity_in(file))


def _may_come_from_elsewhere(versions: Versions, old_file: str, specifier: str) -> bool:
    """A module may now be built, compiled or installed, or have shadowed a standard one."""
    old = PurePosixPath(old_file)
    siblings = (versions.after.root / old.parent).glob(f"{glob.escape(old.stem)}.*")
    built = (each for each in siblings if each.suffix in _BUILT_SUFFIXES)
    package = re.split(r"[./]", specifier)[0]
    if any(built) or (old.suffix == ".py" and package in sys.stdlib_module_names):
        return True
    manifests = (edit for edit in versions.edits if not language_of(edit.path))
    words = specifier.encode(), b'"%s' % (package or specifier).encode()
    return any(
        (edit.new_text or b"").count(word) > (edit.old_text or b"").count(word)
        for edit in manifests
        for word in words
    )


def _removed_global(versions: Versions, file: str, name: str) -> Fault | None:
    old_file, after = versions.old_path(file), versions.after
    if old_file not in versions.before.files or name in versions.layout.builtins:
        return None
    old = versions.before.resolver.evaluate(old_file, name)
    if old is None or after.records[file].problem or _is_foreign_import(versions, old):
        return None
    if not _is_gone(versions, old):
        return None
    if versions.layout.imports_stars and not _knows_all_star_names(versions, file, name, set()):
        return None
    return None if _is_unsure(versions, file, name) else _symbol_fault(versions, old, name)


def _is_gone(versions: Versions, old: Value) -> bool:
    edit = versions.by_old_path.get(old.file)
    return edit is not None and (edit.leaves_old_path or old.name not in edit.new.names)


def _is_foreign_import(versions: Versions, old: Value) -> bool:
    if old.kind != OPAQUE:
        return old.kind == MODULE
    entry = versions.before.resolver.names_of(old.file)[old.name]
    return entry.startswith(ALIAS + IMPORT) or (versions.layout.open_classes and STEP in entry)


def _removed_export(versions: Versions, file: str, module: Value, name: str) -> Fault | None:
    before = versions.before.resolver
    is_old = versions.before.files.keys() >= set(before.layout.files_of(module.file))
    old = before.step(module, name) if is_old else None
    if old is None or not _knows_all_names(versions, module, name, set()):
        return None
    if old.kind == MODULE and old.file == before.layout.submodule(module.file, name):
        return _module_fault(versions, file, old.file, name)
    if old.kind == MODULE and old.file == module.file:  # a default import of CommonJS
        return None
    if _is_unsure(versions, old.file, name):
        return None
    if old.kind != MODULE and _is_gone(versions, old):
        return _symbol_fault(versions, old, name)._replace(severity=_severity_in(file))
    source = next(iter(versions.layout.files_of(module.file)), module.file)
    text = f"`{name}` is still used here, but after this change {source} no longer exports it."
    return Fault(REMOVED_SYMBOL, text)


def _severity_in(file: str) -> Severity:
    """For a name or module that is gone: the file that needs it will not even load or compile."""
    return "major" if is_test(file) else "critical"


def _knows_all_names(versions: Versions, module: Value, name: str, seen: set[str]) -> bool:
    """Whether we know every name that a module has."""
    after, layout = versions.after, versions.layout
    for file in layout.files_of(module.file):
        names = after.resolver.names_of(file)
        if after.may_define_unparsed(file, name):
            return False
        if layout.fallback_method in names or _is_unsure(versions, file, name):
            return False
        if layout.exports_stars and not _knows_all_star_names(versions, file, name, seen):
            return False
    default = after.resolver.default_of(module)
    return default is None or after.text(default.file).find(b"module.exports") < 0


def _knows_all_star_names(versions: Versions, file: str, name: str, seen: set[str]) -> bool:
    resolver = versions.after.resolver
    if file in seen or STARS not in resolver.names_of(file):
        return True
    seen.add(file)
    return all(
        star and (star.kind != MODULE or _knows_all_names(versions, star, name, seen))
        for star in resolver.bases(file, STARS)
    )


def _is_unsure(versions: Versions, file: str, name: str) -> bool:
    new = versions.after.facts(file).unsure
    return ANY_NAME in new or name in new or name in versions.before.facts(file).unsure


def _removed_member(versions: Versions, holder: Value, name: str) -> Fault | None:
    before, after, layout = versions.before, versions.after, versions.layout
    old = before.resolver.step(holder, name) if before.has(holder) else None
    # A field can be set from anywhere, so only a removed definition is certainly gone.
    if old is None or old.kind in (OPAQUE, INSTANCE, MODULE) or name.startswith("__"):
        return None
    edit = versions.by_old_path.get(old.file)
    if edit is None or not old.name.endswith(f".{name}") or _is_unsure(versions, old.file, name):
        return None
    lineage = after.resolver.lineage(holder)
    if any(each.kind == MODULE or after.may_define_unparsed(each.file, name) for each in lineage):
        return None
    if layout.fallback_method and after.resolver.step(holder, layout.fallback_method):
        return None
    has_foreign_base = any(None in after.resolver.bases(c.file, c.name) for c in lineage)
    if has_foreign_base and layout.foreign_bases_add_members and not edit.renamed_to(old.name):
        return None  # it may have overridden a library's method
    is_provided = _is_provided_elsewhere(versions, holder, name)
    return None if is_provided else _symbol_fault(versions, old, name)


def _is_provided_elsewhere(versions: Versions, holder: Value, name: str) -> bool:
    """A mixin may count on its subclasses for a method, and an `impl` may be in any file."""
    if versions.layout.open_classes and name in versions.new_definitions:
        return True
    is_settled = holder.exact and not versions.layout.open_classes
    return not is_settled and any(versions.after.in_subclasses(holder, name))


def _symbol_fault(versions: Versions, old: Value, name: str) -> Fault:
    shown = old.name.removeprefix(versions.layout.export_prefix)
    if renamed := versions.by_old_path[old.file].renamed_to(old.name):
        fate = f"renames it to `{renamed}` in {old.file}"
    elif "." not in shown and (home := versions.new_definitions.get(name)):
        fate = f"moves it from {old.file} to {home}"
    else:
        fate = f"removes it from {old.file}"
    return Fault(REMOVED_SYMBOL, f"`{shown}` is still used here, but this change {fate}.")
