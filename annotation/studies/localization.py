"""Texts that a rubric gives in several languages."""

from django.utils.translation import get_language

LocalizedText = dict[str, str]  # "zh" or "en" -> text


def select_translation(translations: LocalizedText) -> str:
    """Return the text in the active language, falling back to the first available one."""
    return translations.get((get_language() or "en")[:2]) or next(iter(translations.values()), "")
