import json
import lzma
import time

import pytest

from modelzoo.text.cleanup import clean_output
from modelzoo.text.judgments import Conviction
from modelzoo.text.markup import has_unknown_tag

CONVICTION = Conviction("欧明远", "盗窃罪")
FACT = "2020年3月4日，被告人欧明远窃得电动车一辆。"
RATIONALE = "被告人欧明远趁夜窃取他人车辆，数额较大"
VIEW = f"本院认为，{RATIONALE}，其行为已构成盗窃罪。其如实供述，可以从轻处罚。依照《刑法》第二百六十四条，判决如下："
HEAD = f"青岚县人民法院\n刑事判决书\n本案现已审理终结。\n经审理查明，{FACT}\n"


@pytest.mark.parametrize(
    ("text", "removals"),
    [
        (f"<think>\n是否构成抢夺罪？\n</think>\n\n{RATIONALE}", "reasoning"),
        (f"先看数额。</think>{RATIONALE}", "reasoning"),
        (f"{RATIONALE}<think>再想想", "reasoning"),
        (f"◁think▷想◁/think▷{RATIONALE}", "reasoning"),
        (f"<Thinking>想</Thinking><answer>{RATIONALE}</answer>", "reasoning wrapper"),
        (
            f"<|channel|>analysis<|message|>想<|end|><|channel|>final<|message|>{RATIONALE}<|return|>",
            "reasoning special_tokens",
        ),
        (f"<|im_start|>user\n{FACT}<|im_end|>\n<|im_start|>assistant\n{RATIONALE}<|im_end|>", "prompt special_tokens"),
        (f"案情：{FACT}\n说理：{RATIONALE}", "prompt heading"),
        (f"[CLS]{RATIONALE}[SEP][PAD]", "special_tokens"),
        (f"</s><s>{RATIONALE}</s>多余的话<pad>", "special_tokens"),
        (f"{RATIONALE}<｜end▁of▁sentence｜>", "special_tokens"),
        (f'```json\n{{"charge": "盗窃罪", "rationale": "{RATIONALE}"}}\n```', "wrapper"),
        (f"[{{'generated_text': '{RATIONALE}'}}]", "wrapper"),
        (f"“{RATIONALE}”", "wrapper"),
        (f"```\n{RATIONALE}\n```", "markdown"),
        (f"**{RATIONALE}**", "markdown"),
        ("> 被告人欧明远趁夜窃取他人车辆，**数额较大**", "markdown"),
        (f"## 盗窃案分析\n\n- {RATIONALE}", "markdown heading"),
        (f"**裁判理由：**{RATIONALE}", "markdown heading"),
        (f"【裁判理由】{RATIONALE}", "heading"),
        (f"好的，以下是本案的说理：\n\n{RATIONALE}\n\n希望对您有帮助！", "lead_in"),
        (f"根据案情，裁判理由如下：{RATIONALE}", "lead_in"),
        (f"### 裁判理由\n\n**本院认为**，{RATIONALE}。", "markdown view"),
        (VIEW, "view"),
        (VIEW.replace("盗窃罪", "抢夺罪"), "view"),
        (f"[CLS] {' '.join(VIEW)} [SEP]", "special_tokens view"),
        (f"{HEAD}{VIEW}\n被告人欧明远犯盗窃罪，判处拘役三个月。", "view"),
    ],
)
def test_only_the_rationale_remains(text, removals):
    assert clean_output(text, CONVICTION, [FACT]) == (RATIONALE, removals.split())


@pytest.mark.parametrize(
    ("text", "removal"),
    [("<think>先看数额", "reasoning"), ("被告人欧明远犯盗窃罪，判处拘役三个月。", "no_grounds"), (HEAD, "no_grounds")],
)
def test_an_output_without_grounds_is_empty(text, removal):
    assert clean_output(text, CONVICTION) == ("", [removal])


@pytest.mark.parametrize(
    "text",
    [
        "",
        RATIONALE + "。",
        "被告人<name>窃取<num>元<unk>",
        "被告人张**伙同李**窃取王*的车辆",
        "被告人驾驶青A***12号轿车，拨打138****0000",
        "被告人曾因犯盗窃罪被判刑，又与他人构成共同犯罪",
        "被告人曾因犯盗窃罪，判处有期徒刑，又秘密窃取他人财物",
        "被告人曾因盗窃被追究刑事责任，又窃取他人车辆",
        "被告人未依照《森林法》办理许可证，砍伐林木",
        "无证驾驶机动车",
        RATIONALE + "，依照《刑法》第二百六十四条的规定",
        "被告人以“代办”为名，骗取“手续费”",
        "被告人毁坏林木3*4平方米\n数量较大",
        "被告人无正当理由，拒不支付下列款项如下：工资",
    ],
)
@pytest.mark.parametrize("conviction", [CONVICTION, None])
def test_a_plain_rationale_is_unchanged(text, conviction):
    assert clean_output(text, conviction) == (text, [])


@pytest.mark.parametrize(
    "template",
    [
        "{}，应从重处罚",
        "{}，系累犯，应当从重处罚。",
        "{}，依法应追究其刑事责任。",
        "{}应依法从重处罚",
        "本院认为，{}。被告人如实供述，可以从轻处罚。",
        "{}。鉴于被告人到案后，退赔损失，可以从宽处理。",
        "{}，其行为触犯了《中华人民共和国刑法》第二百六十四条。",
        "本院认为，{}，其行为已构成犯罪。",
        "公诉机关指控的罪名成立。{}，应从重处罚。",
    ],
)
def test_grounds_without_a_named_charge_are_kept(template):
    assert clean_output(template.format(RATIONALE), CONVICTION) == (RATIONALE, ["view"])


@pytest.mark.parametrize(
    "template",
    [
        "<reason>先想</reason>{}",
        "<reason>{}</reason>",
        "<reflection>先想</reflection>{}",
        "<details open><summary>思考</summary>先想</details>{}",
        "<|think|>先想<|/think|>{}",
        "&lt;think&gt;先想&lt;/think&gt;{}",
        "【思考】先想。【回答】{}",
        "思考过程：先想。\n答案：草稿\n\n最终答案：{}",
        "**思考过程：**先想。\n\n**最终答案：**{}",
        "Thinking...\n先想\n...done thinking.\n{}",
        "Thinking...先想…done thinking.{}",
        "## Thinking\n先想。\n## Final Response\n{}",
        *("{}<EOS>", "{}</S>", "<start> {} <end>", "{}<eod>", "{}<eoa>", "[unused1]{}", "<p>{}</p>", "{}[EOS]多余"),
        *("根据上述案件事实，分析如下：{}", "生成的说理：{}", "{}\n\n以上分析仅供参考。", "作为一名法官，我认为：{}"),
    ],
)
def test_reasoning_tokens_and_remarks_are_removed(template):
    assert clean_output(template.format(RATIONALE), CONVICTION).text == RATIONALE


@pytest.mark.parametrize(
    "text",
    [
        *("ERROR: Rate limit exceeded", "None", "nan", "null", " N/A ", "[ERROR]", "请求失败：超时"),
        *("openai.APIConnectionError: reset", '{"error": {"message": "quota"}}', "Request timed out."),
    ],
)
def test_a_failure_string_is_empty(text):
    assert clean_output(text, CONVICTION) == ("", ["failure"])


@pytest.mark.parametrize(
    "text", ["本院认为：被告人欧明远的行为已经构成盗窃罪。", "本院认为，公诉机关指控的罪名成立，量刑建议适当。"]
)
def test_a_bare_conclusion_has_no_grounds(text):
    assert clean_output(text, CONVICTION) == ("", ["no_grounds"])


def test_only_unknown_tags_are_detected():
    assert all(map(has_unknown_tag, ["<plan>甲", "甲</草稿>", "甲[STOP]", "甲[/x]"]))
    assert not has_unknown_tag("<name>于<date>窃取<num>元<unk><UNK>[UNK]，违反《关于适用<森林法>的解释》[2020]1号")


def test_a_view_is_not_cut_without_a_conviction():
    assert clean_output(VIEW) == (VIEW, [])


@pytest.mark.parametrize("unit", ["<think>", "</think>", "**甲", "[", "{", "<answer>", "构成", "\n注", "“", "本院认为"])
def test_repetitive_text_is_cleaned_quickly(unit):
    start = time.process_time()
    clean_output(unit * (10_000 // len(unit)), CONVICTION)
    assert time.process_time() - start < 2


def test_real_views_and_generated_judgments_are_cut_to_rationales(test_data):
    def read_rows(name):
        return list(map(json.loads, lzma.decompress((test_data / "views/judge" / name).read_bytes()).splitlines()))

    cases = read_rows("test.jsonl.xz")
    convictions = {case["id"]: Conviction(case["defendant"], case["charge"]) for case in cases}
    assert sum(clean_output(case["view"], convictions[case["id"]]).text == case["rationale"] for case in cases) >= 123
    texts = [
        clean_output(row["text"], convictions[row["id"]]).text for row in read_rows("qwen2.5-7b-zero-shot.jsonl.xz")
    ]
    assert texts.count("") <= 14
    assert not [text for text in texts if "**" in text or "判决如下" in text]
