"""The patterns of `--kind`."""

from typing import NamedTuple


class Kind(NamedTuple):
    loose: str  # a secret that is cut short, or has a wrong check digit, is still one
    strict: str | None  # for readings that are one letter off. Nearly any word is that close to a loose pattern


_DOMAINS = "com|org|net|edu|gov|info|biz|io|co|ai|app|dev|me|tv|ly|eu|us|uk|ca|au|de|fr|es|it|nl|ru|cn|jp|in|br"
_ADDRESS = r"\b([a-z]{2,}://|www\.)\S+"
_PHONE, _CARD = r"\+?\(?\d([ ()./-]{0,2}\d){6,}", r"\d([ -]?\d){12,}"
_IPV4, _GROUP = r"\d{1,3}(\.\d{1,3}){3}", "[0-9a-f]{1,4}"
_IPV6 = rf"({_GROUP}:){{7}}{_GROUP}|\b{_GROUP}(:{_GROUP})*::({_GROUP}(:{_GROUP})*)?(?!\w)"

KINDS = {
    "email": Kind(r"[\w.%+'-]+@[\w-]*(\.[\w-]+)*", r"[\w.%+'-]{2,}@[\w-]{2,}(\.[\w-]+)*\.[a-z]{2,}"),
    "phone": Kind(_PHONE, _PHONE),
    "card": Kind(_CARD, _CARD),
    "url": Kind(
        rf"{_ADDRESS}|\b[\w-]+(\.[\w-]+)*\.(({_DOMAINS})\b|[a-z]{{2,}}/)\S*",
        rf"{_ADDRESS}|[\w-]{{4,}}\.(com|org|net)\b",
    ),
    "ip": Kind(f"{_IPV4}|{_IPV6}", _IPV4),
    "number": Kind(r"\d+", None),
}
