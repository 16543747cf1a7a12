"""Builds corpora of synthetic judgments through the real import."""

import io
import json
import random

from annotation.cases.importing import import_cases
from cvplatform.demo.judgments import generate_judgments
from modelzoo.io import InputFile


def as_input(rows, name="rows.jsonl"):
    data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    return InputFile(name, len(data), lambda: io.BytesIO(data))


def import_rows(rows, corpus="invented", split="", **options):
    return import_cases([as_input(rows)], corpus, split, **options)


def make_corpus(judgments=100, name="invented", seed=1):
    """Import a corpus. Every 20th judgment is skipped; the rest give one case each, split about 80/10/10."""
    return import_rows(generate_judgments(judgments, seed), name, synthetic=True).corpus


def make_ready_case(number, **changes):
    """Return a pre-extracted case whose fact is unique to `number`."""
    goods = "".join(random.Random(number).choices("米面油盐茶糖酒醋布纸笔墨砚锅碗瓢盆桌椅箱柜灯镜钟表", k=120))
    fact = f"2020年3月4日，被告人欧明远窃得被害人邵丽华店内的{goods}，价值人民币3000元。"
    rationale = "被告人欧明远以非法占有为目的，秘密窃取他人财物，数额较大"
    return {"id": f"c{number}", "charge": "盗窃罪", "fact": fact, "rationale": rationale} | changes


TWO_DEFENDANTS = """公诉机关青岚县人民检察院。
被告人欧明远，男，1990年1月1日出生。
被告人蒲建峰，男，1991年2月2日出生。
青岚县人民检察院指控被告人欧明远犯盗窃罪、被告人蒲建峰犯掩饰、隐瞒犯罪所得罪，向本院提起公诉。现已审理终结。
经审理查明，2020年3月4日，被告人欧明远在𠮷祥路窃得被害人邵丽华的电动车一辆，价值人民币3000元。\
次日，被告人蒲建峰明知该车系赃物，仍以500元收购。
上述事实，有被害人陈述、价格认定书等证据证实，足以认定。
本院认为，被告人欧明远以非法占有为目的，秘密窃取他人财物，数额较大，其行为已构成盗窃罪。\
被告人蒲建峰明知是犯罪所得而予以收购，其行为已构成掩饰、隐瞒犯罪所得罪。\
依照《中华人民共和国刑法》第二百六十四条、第三百一十二条之规定，判决如下：
一、被告人欧明远犯盗窃罪，判处拘役五个月。
二、被告人蒲建峰犯掩饰、隐瞒犯罪所得罪，判处拘役三个月。"""
