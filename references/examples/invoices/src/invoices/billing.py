from invoices.common.names import initials
from invoices.money import format_cents, split_evenly


def instalments(total_cents, months):
    return [format_cents(share) for share in split_evenly(total_cents, months)]


def credit_note(cents):
    return f"Credit: {format_cents(-cents)}"


def reference(customer, number):
    return f"{initials(customer)}-{number:04d}"
