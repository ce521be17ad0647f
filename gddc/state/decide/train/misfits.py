"""What becomes of a rider that conflicts or is red: it waits, follows another, or gets a round."""

from collections.abc import Iterator

from gddc.model.text import some
from gddc.state.decide.train.assembly import Candidate, Misfit, Train
from gddc.state.decide.train.orders import Order, Verify, Write
from gddc.state.ledger import events as ev


def for_misfits(train: Train) -> Iterator[Order]:
    """None is judged until all ahead of it have settled, since one of those may yet leave."""
    mended = (each for each in train.riders.values() if train.has_all(each.dependencies))
    contested = {path for each in mended if each.mended_for for path in each.mended_for.files}
    absent = {key for key, rider in train.riders.items() if rider.standing == "away"}
    absent |= {rider.key for rider in train.stranded}
    for misfit in train.misfits:
        candidate = misfit.candidate
        if misfit.behind <= train.settled:
            yield (order := _fate(train, misfit, absent, contested))
            if isinstance(order, Verify) or isinstance(order.row, ev.LeftTrain):
                contested.update(candidate.conflicts if candidate.rider.is_mendable else ())
        absent.add(candidate.key)


def _fate(train: Train, misfit: Misfit, absent: set[str], contested: set[str]) -> Write | Verify:
    candidate, ahead = misfit.candidate, train.candidates[: misfit.behind]
    rider, key, files = candidate.rider, candidate.key, candidate.conflicts
    known = (train.riders[each] for each in sorted(rider.supports & train.riders.keys()))
    supports = [
        each for each in known if key not in each.supports and each.key not in train.doubtful
    ]
    if lacking := tuple(each.key for each in supports if each.key in absent):
        return Write(key, waiting_for(train, candidate, lacking))
    if any(s.joined > rider.place and train.places.get(s.key, -1) >= len(ahead) for s in supports):
        return Write(key, ev.Followed())
    met = train.touching(files, ahead) if files else tuple(each.key for each in ahead)
    if not rider.is_mendable:
        return Write(key, _when_unmendable(train, candidate, met))
    if contested.intersection(files) or train.touching(files, train.candidates[train.settled :]):
        return Write(key, ev.Held(f"it conflicts in {some(files)}, and waits its turn for a round"))
    if train.settled and not (last := train.candidates[train.settled - 1]).is_green:
        return Verify.of(last)  # no Builder is paid to work on a tree that may be red
    return Write(key, leaving(candidate, met))


def _when_unmendable(train: Train, candidate: Candidate, met: tuple[str, ...]) -> ev.Event:
    """It can only be mended on main, so it waits until what it has met is there."""
    files, alone = some(candidate.conflicts), train.main.candidate(candidate.rider, train.main.tree)
    if met and not (alone.conflicts or alone.red):
        trouble = f"conflicts in {files} with" if candidate.conflicts else "is red behind"
        return ev.Held(f"it {trouble} {some(met)}, and can be mended once that has landed", met)
    if candidate.rider.is_a_spike:
        return adr_in_the_way(candidate.conflicts)
    return leaving(candidate, ())


def adr_in_the_way(paths: tuple[str, ...]) -> ev.Parked:
    remedy = "Rename the ADR on the Spike's branch, and launch it again."
    return ev.Parked("merge", f"main has gained its own {some(paths)}", remedy)


def leaving(candidate: Candidate, met: tuple[str, ...]) -> ev.LeftTrain:
    gate = candidate.red.gate if candidate.red else "merge"
    return ev.LeftTrain(gate, met, candidate.conflicts)


def waiting_for(train: Train, failed: Candidate, needs: tuple[str, ...]) -> ev.Held:
    trouble = f"`{failed.red.name}` is red" if failed.red else "it does not apply"
    reason = f"it needs {some(needs)}: {trouble} without {'them' if needs[1:] else 'that'}"
    return ev.Held(reason, needs, train.main.by_people if failed.red else "")
