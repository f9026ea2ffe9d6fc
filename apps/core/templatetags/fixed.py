"""Django's `translate` and `static` tags, which here work out a literal only once for each language."""

from collections.abc import Callable

from django import template
from django.template.base import Node, Parser, Token
from django.templatetags.i18n import do_translate
from django.templatetags.static import do_static
from django.utils.translation import get_language

register = template.Library()


class _Fixed(Node):
    def __init__(self, node: Node) -> None:
        self._node = node
        self._by_language: dict[str | None, str] = {}

    def render(self, context: template.Context) -> str:
        if (language := get_language()) not in self._by_language:
            self._by_language[language] = self._node.render(context)
        return self._by_language[language]


def _remembered(tag: Callable[[Parser, Token], Node]) -> Callable[[Parser, Token], Node]:
    def compiled(parser: Parser, token: Token) -> Node:
        words = token.split_contents()[1:]
        literal = all(
            word == "context" or (word[0] in "\"'" and word.find(word[0], 1) == len(word) - 1) for word in words
        )
        return _Fixed(tag(parser, token)) if literal else tag(parser, token)

    return compiled


register.tag("translate", _remembered(do_translate))
register.tag("static", _remembered(do_static))
