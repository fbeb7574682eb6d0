"""Windows, waits, campaigns and events as their definitions read, step by step."""


def usable(known, follows, first, last):
    """Whether the steps from `first` to `last` all exist and are known, with no gap between them."""
    return last < len(known) and all(known[first : last + 1]) and all(follows[first + 1 : last + 1])


def windows(workable, known, follows, steps):
    judged = [usable(known, follows, step, step + steps - 1) for step in range(len(known))]
    return [can and all(workable[step : step + steps]) for step, can in enumerate(judged)], judged


def next_start(starts, known, follows, step):
    later = step
    while later < len(known) and known[later] and (later == step or follows[later]):
        if starts[later]:
            return later
        later += 1
    return None


def waits(starts, known, follows):
    found = (next_start(starts, known, follows, step) for step in range(len(known)))
    return [-1 if later is None else later - step for step, later in enumerate(found)]


def campaigns(tasks, known, follows):
    starts = [(windows(workable, known, follows, steps)[0], steps) for workable, steps in tasks]

    def duration(first):
        now = first
        for opens, steps in starts:
            if (now := next_start(opens, known, follows, now)) is None:
                return -1
            now += steps
        return now - first if usable(known, follows, first, now - 1) else -1

    return [duration(first) for first in range(len(known))]


def events(holds, known, follows, least, separation):
    runs = []
    for step in range(len(known)):
        if holds[step] and known[step]:
            if runs and runs[-1][1] == step and follows[step]:
                runs[-1][1] += 1
            else:
                runs.append([step, step + 1])
    joined = []
    for start, stop in runs:
        if stop - start < least:
            continue
        if joined and start - joined[-1][1] < separation and usable(known, follows, joined[-1][0], start):
            joined[-1][1] = stop
        else:
            joined.append([start, stop])
    return joined
