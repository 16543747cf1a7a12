from hypothesis import given
from hypothesis import strategies as st

from modelzoo.text.tokens import tokenize_characters, tokenize_words


def test_a_mask_is_one_token():
    assert tokenize_characters("被告人<name>盗窃<num>元") == ["被", "告", "人", "<name>", "盗", "窃", "<num>", "元"]
    assert tokenize_words("<date>被告人<name><name>盗窃") == ["<date>", "被告人", "<name>", "<name>", "盗窃"]


def test_characters_outside_the_basic_plane_are_one_token_each():
    assert tokenize_characters("𠮷𠮷") == tokenize_words("𠮷𠮷") == ["𠮷", "𠮷"]


def test_other_tags_are_not_masks():
    assert tokenize_characters("<b>") == ["<", "b", ">"]


@given(st.lists(st.sampled_from(["<name>", "<num>", "<", "盗窃", " ", "\n", "\u3000", "a"]) | st.text(max_size=3)))
def test_tokens_cover_the_text_and_contain_no_whitespace(fragments):
    text = "".join(fragments)
    for tokens in (tokenize_words(text), tokenize_characters(text)):
        assert "".join(tokens) == "".join(text.split())
        assert all(tokens)
