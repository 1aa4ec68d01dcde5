def split_evenly(cents, parts):
    share = cents // parts
    return [share] * parts


def format_cents(cents):
    return f"{cents // 100}.{cents % 100:02d}"
