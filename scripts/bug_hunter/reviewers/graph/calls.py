"""Calls that suited a function before the change, and do not suit it after."""

from typing import NamedTuple, cast

from bug_hunter.graph.resolve import Value
from bug_hunter.languages import LANGUAGES, language_of
from bug_hunter.languages.facts import (
    CLASS,
    FUNCTION,
    INSTANCE,
    STEP,
    SUPER,
    Arguments,
    Signature,
    Site,
)
from bug_hunter.reviewers.graph.breakage import (
    CHANGED_SIGNATURE,
    REORDERED_PARAMETERS,
    UNAWAITED_CALL,
    Fault,
)
from bug_hunter.reviewers.graph.interface_changes import shapes
from bug_hunter.reviewers.graph.versions import Version, Versions

_CONSEQUENCES = {
    "dropped": "nothing waits for its work or sees its errors",
    "tested": "the condition tests the pending result, not its value",
    "consumed": "the pending result is used as if it were the value",
    "passed": "the pending result is passed on in place of the value",
    "returned": "the pending result is returned in place of the value",
}


class Callee(NamedTuple):
    function: Value
    holder: Value | None  # what it was taken from
    old: list[Signature]  # empty for a constructor that the class did not have
    new: list[Signature]


def changed_callee(versions: Versions, file: str, reference: str) -> Callee | None:
    """What calling a reference runs, if the change altered how that must be called."""
    after, before = versions.after, versions.before
    value = after.resolver.evaluate(file, reference)
    function = value and _function_of(after, value)
    if value is None or function is None:
        return None
    old_file = versions.old_path(file)
    old_value = before.resolver.evaluate(old_file, reference) if old_file in before.files else None
    old_value = old_value or (value if before.has(value) else None)
    if old_value is None:
        return None
    old_function = _function_of(before, old_value)
    old = before.signatures(old_function) if old_function else []
    new = after.signatures(function)
    if not new or None in old + new or shapes(old) == shapes(new):
        return None
    if not old and value.kind == FUNCTION:
        return None
    holder = after.resolver.evaluate(file, reference.rpartition(STEP)[0])
    if value.kind != FUNCTION:
        holder = value._replace(kind=INSTANCE, exact=True)
    if holder and _has_other_candidates(versions, holder, function):
        return None
    callee = Callee(function, holder, cast(list[Signature], old), cast(list[Signature], new))
    return _from_javascript(callee) if language_of(file) == LANGUAGES["javascript"] else callee


def _from_javascript(callee: Callee) -> Callee | None:
    """No compiler holds such a call to TypeScript's types, so only what runs can break it."""
    if callee.function.file.endswith((".d.ts", ".d.mts", ".d.cts")):
        return None
    old, new = ([s._replace(checked=False) for s in side] for side in (callee.old, callee.new))
    return callee._replace(old=old, new=new)


def _function_of(version: Version, value: Value) -> Value | None:
    if value.kind == FUNCTION or (value.kind == CLASS and version.signatures(value)):  # a dataclass
        return value
    run = version.resolver.run_by_calling(value)
    explicit = [each for each in run if not each.name.endswith(".__post_init__")]
    return explicit[0] if len(explicit) == 1 else None


def _has_other_candidates(versions: Versions, holder: Value, function: Value) -> bool:
    """An override that the change left alone, or an inherited overload, may take the call."""
    after, name = versions.after, function.name.rpartition(".")[2]
    if holder.kind not in (CLASS, INSTANCE, SUPER) or name in versions.layout.constructors:
        return False
    if versions.layout.overloads:
        lineage = after.resolver.lineage(holder)
        owners = [each for each in lineage if after.resolver.own_member(each, name)]
        has_outside_base = any(None in after.resolver.bases(c.file, c.name) for c in lineage)
        inherited = any(each.file not in after.overlay for each in owners)
        may_override = has_outside_base and name in versions.before.facts(function.file).unsure
        return inherited or len(owners) > 1 or may_override
    below = () if holder.exact else after.in_subclasses(holder, name)
    return any(each.file not in after.overlay for each in below)


def call_fault(callee: Callee, site: Site, arguments: Arguments, was_edited: bool) -> Fault | None:
    return (
        _mismatch(callee, arguments)
        or _unawaited(callee, site, was_edited)
        or (None if was_edited else _reordered(callee, arguments))
    )


def _place(callee: Callee) -> str:
    return f"`{callee.function.name}` ({callee.function.file}:{callee.new[0].line})"


def _signature_change(callee: Callee) -> str:
    kept = set(shapes([*callee.new]))
    gone = [each for each in callee.old if shapes([each])[0] not in kept]
    old = " or ".join(dict.fromkeys(map(_format_signature, gone or callee.old))) or "()"
    new = " or ".join(dict.fromkeys(map(_format_signature, callee.new)))
    return f"This change turns the parameters of {_place(callee)} from `{old}` into `{new}`"


def _format_signature(signature: Signature) -> str:
    names = [n if i < signature.required else f"{n}=…" for i, n in enumerate(signature.positional)]
    names += ["*…"] if signature.variadic else ["*"] if signature.keyword_only else []
    names += [n if n in signature.required_keywords else f"{n}=…" for n in signature.keyword_only]
    return f"({', '.join(' '.join(name.split()) for name in names)})"


def _positional_counts(callee: Callee, signature: Signature, arguments: Arguments) -> list[int]:
    """How many positional parameters the call may fill, given who supplies the receiver."""
    kind, given = callee.holder and callee.holder.kind, arguments.positional
    if not signature.receiver:
        may_be_bound = kind == INSTANCE and callee.function.kind == FUNCTION
        return [given, given + 1] if may_be_bound and "." not in callee.function.name else [given]
    if kind in (INSTANCE, SUPER):
        return [given]
    return [given - 1] if kind == CLASS else [given, given - 1]


def _why_none_fits(callee: Callee, signatures: list[Signature], arguments: Arguments) -> str | None:
    """Why a call fits none of these signatures, if it does not."""
    reasons = [
        why_call_fails(signature, arguments._replace(positional=count))
        for signature in signatures
        for count in _positional_counts(callee, signature, arguments)
    ]
    return reasons[0] if reasons and all(reasons) else None


def why_call_fails(signature: Signature, arguments: Arguments) -> str | None:
    given, names = arguments.positional, signature.positional
    if given > len(names) and signature.checked and not signature.variadic:
        return f"passes {given} positional argument{'s' * (given != 1)}"
    by_keyword = (*names[signature.positional_only :], *signature.keyword_only)
    for keyword in arguments.keywords:
        if keyword not in by_keyword and not signature.any_keyword:
            return f"passes `{keyword}=`"
        if keyword in by_keyword and keyword in names[: max(given, 0)]:
            return f"gives `{keyword}` twice"
    if arguments.spread:
        return None
    if given < 0:
        return "has no instance to call it on"
    needed = (*names[given : signature.required], *signature.required_keywords)
    missing = [name for name in needed if name not in arguments.keywords or name not in by_keyword]
    return f"leaves out {', '.join(f'`{name}`' for name in missing)}" if missing else None


def _mismatch(callee: Callee, arguments: Arguments) -> Fault | None:
    reason = _why_none_fits(callee, callee.new, arguments)
    # A call that did not fit before either may be testing the error, or we may have misread it.
    if reason is None or _why_none_fits(callee, callee.old, arguments):
        return None
    return Fault(CHANGED_SIGNATURE, f"{_signature_change(callee)}, but this call {reason}.")


def _reordered(callee: Callee, arguments: Arguments) -> Fault | None:
    if len(callee.old) != 1 or len(callee.new) != 1:
        return None
    old, new = callee.old[0].positional, callee.new[0].positional
    count = min(_positional_counts(callee, callee.new[0], arguments))
    for was, now in zip(old[: max(count, 0)], new, strict=False):
        moved_on = was in new and len(new) >= len(old)
        is_same = was.lower() in now.lower() or "_" in (was, now)  # as `options`, `urlOrOptions`
        if not is_same and (moved_on or (now in old and was not in new)):
            text = f"{_signature_change(callee)}, but this call is as it was: "
            return Fault(
                REORDERED_PARAMETERS, f"{text}what it passes for `{was}` now goes to `{now}`."
            )
    return None


def _unawaited(callee: Callee, site: Site, was_edited: bool) -> Fault | None:
    if site.result == "other" or not all(each.is_async for each in callee.new):
        return None
    if not callee.old or any(each.is_async for each in callee.old):
        return None
    # A promise runs whether or not it is awaited, so dropping one can be meant.
    is_eager = callee.function.file.rpartition(".")[2] not in ("py", "rs")
    may_be_meant = site.result in ("passed", "returned") or (site.result == "dropped" and is_eager)
    if may_be_meant and (was_edited or callee.old[0].may_defer):
        return None
    never_runs = site.result == "dropped" and not is_eager
    consequence = "it never runs" if never_runs else _CONSEQUENCES[site.result]
    text = f"This change makes {_place(callee)} async, but this call is not awaited: {consequence}."
    return Fault(UNAWAITED_CALL, text)
