"""Normalization of charge names."""

import re
from functools import lru_cache

_NOISE_PATTERN = re.compile(
    r"[\s“”\"'‘’《》【】\[\]。.]|[（(](?:犯罪)?(?:未遂|既遂|中止|预备|致死|致人死亡|致人重伤|重伤|轻伤|间接|单位)[）)]"
)
# A citation such as （第264条） or 【刑法第67条第（二）项】, or a remark after the name: 盗窃罪（数额较大）.
_PARENTHETICAL_PATTERN = re.compile(
    r"[（(【\[][^（()）【\[罪]{0,30}?[\d〇零一二三四五六七八九十百]\s?条"
    r"(?:[^（()）】\]]|[（(]\w{1,3}[）)]){0,40}[）)】\]]"
    r"|[（(]\d{1,3}[）)]|(?<=罪)\s?[（(][^（()）罪]{1,30}[）)]"
)
_LEADING_VERB_PATTERN = re.compile(r"^(?:涉嫌犯?|构成|犯有?)(?!罪)")
_PUNCTUATION_TABLE = str.maketrans("(),，﹑､/／丶", "（）、、、、、、、")
# A selective charge names only the acts that were committed. Each group is in the statute's order.
_ACT_GROUPS = [
    ("走私", "贩卖", "运输", "制造"),
    ("制造", "买卖", "运输", "邮寄", "储存"),
    ("生产", "销售", "提供"),
    ("组织", "领导", "参加"),
    ("掩饰", "隐瞒"),
    ("伪造", "变造", "买卖"),
    ("窝藏", "包庇"),
    ("猎捕", "杀害"),
    ("收购", "运输", "加工", "出售"),
    ("出售", "购买", "运输"),
    ("引诱", "教唆", "欺骗"),
    ("引诱", "容留", "介绍"),
    ("持有", "私藏"),
    ("持有", "使用"),
    ("采伐", "毁坏"),
]
_ACT_REGEX = "|".join(sorted({act for group in _ACT_GROUPS for act in group}))
_SELECTIVE_CHARGE_PATTERN = re.compile(f"(非法)?((?:(?:{_ACT_REGEX})[、和及]?){{2,}})(.+)")
_OBJECT_BOUNDARY_PATTERN = re.compile(
    "(?<=有毒)(?=有害)|(?<=判决)(?=裁定)|(?<=枪支)(?=弹药)|(?<=珍贵)(?=濒危)|(?<=货物)(?=物品)"
)
_CANONICAL_NAMES = {
    "妨碍公务罪": "妨害公务罪",
    "故意损坏财物罪": "故意毁坏财物罪",
    "故意损毁财物罪": "故意毁坏财物罪",
    "非法侵入他人住宅罪": "非法侵入住宅罪",
    "容留他人吸食毒品罪": "容留他人吸毒罪",
}
# Common charges that are never an option within a selective charge, except in `_SELECTIVE_THEFT_PATTERN`.
_STANDALONE_CHARGES = """
盗窃 抢劫 抢夺 诈骗 合同诈骗 信用卡诈骗 集资诈骗 贷款诈骗 保险诈骗 敲诈勒索 职务侵占 挪用资金 故意毁坏财物
故意伤害 故意杀人 过失致人死亡 非法拘禁 绑架 强奸 非法侵入住宅 侵犯公民个人信息 交通肇事 危险驾驶 放火 失火 爆炸
寻衅滋事 聚众斗殴 妨害公务 袭警 赌博 开设赌场 容留他人吸毒 非法持有毒品 帮助信息网络犯罪活动
非法经营 强迫交易 非法吸收公众存款 妨害信用卡管理 洗钱 污染环境 非法采矿 滥伐林木
贪污 受贿 行贿 单位行贿 非国家工作人员受贿 挪用公款 滥用职权 玩忽职守 徇私枉法 巨额财产来源不明
""".split()  # noqa: SIM905
_SELECTIVE_THEFT_PATTERN = re.compile(
    "^盗窃、(?:抢夺|侮辱).*(?:枪支|弹药|爆炸物|危险物质|尸[体骨]|骨灰|公文|证件|印章|装备|物资)罪?$"
)
_SEPARATOR_PATTERN = re.compile(r"[、，,/／+\s]+|[和及与]")
_CHARGE_LIST_PATTERN = re.compile(
    r"[\n;；]|(?<![犯脱])罪[、，,\s和及]+(?=\w)|毒品[、，,](?!毒赃|贩卖|运输|制造)|['\"],\s*['\"]"
)
# The chapters and sections of the Criminal Law, which legal databases list before the charge: 刑事>侵犯财产罪>盗窃罪.
_CATEGORY_REGEX = (
    "刑事(?:案由|案件|犯罪)?|危害(?:国家安全|公共安全|国防利益|税收征管|公共卫生)|侵犯(?:财产|知识产权|公民人身权利.?民主权利)"
    "|破坏(?:社会主义市场经济秩序|金融管理秩序|环境资源保护)|妨害(?:司法|文物管理|国.?边.?境管理|对公司.?企业的管理秩序)"
    "|妨害社会管理秩序(?:罪?\\W{1,5}走私.?贩卖.?运输.?制造毒品(?=罪?\\W+\\w))?|扰乱(?:市场|公共)秩序|贪污贿赂|渎职|军人违反职责"
    "|生产.?销售伪劣商品|(?<=\\W)走私罪(?=\\W+走私)|金融诈骗|组织.?强迫.?引诱.?容留.?介绍卖淫|制作.?贩卖.?传播淫秽物品"
)
_PATH_PREFIX_PATTERN = re.compile(
    rf"^\W{{0,5}}(?:(?:(?:{_CATEGORY_REGEX})罪?(?:[^\w（(]|_){{1,5}}|[^罪>＞→»;；\n]{{1,30}}罪?[\s=-]{{0,3}}[>＞→»]+\s?)(?=\w)){{1,6}}"
)
# 答案 and 档案 end the names of two charges.
_CASE_SUFFIX_PATTERN = re.compile("(?<=..)(?:一?案(?<![答档]案)|(?:一审|刑事){1,3}(?:判决书)?)$")
_NAMED_CHARGE_PATTERN = re.compile(r"(?:构成了?|符合|[犯以按为系属])(?=(\w[\w、（）]{1,44}?罪)(?<!犯罪))")


def has_multiple_charges(text: str) -> bool:
    """Return whether `text` lists several charges.

    盗窃、抢劫 is two charges, as is pandas's ['盗窃', '抢劫']. 窝藏、包庇 and 盗窃、抢夺枪支 are each one selective
    charge.
    """
    text = _strip_annotations(text).strip(";；、，, \n")
    names = (
        _LEADING_VERB_PATTERN.sub("", _NOISE_PATTERN.sub("", part)).removesuffix("罪")
        for part in _SEPARATOR_PATTERN.split(text)
    )
    parts = list(filter(None, names))
    has_standalone = (
        len(parts) > 1
        and any(part in _STANDALONE_CHARGES for part in parts)
        and not _SELECTIVE_THEFT_PATTERN.match(normalize_charge(text))
    )
    return has_standalone or bool(_CHARGE_LIST_PATTERN.search(text))


@lru_cache(maxsize=1024)
def normalize_charge(text: str) -> str:
    """Return the canonical name of the charge in `text`.

    盗窃, 犯盗窃（未遂）罪 and 刑事>侵犯财产罪>盗窃罪 all become 盗窃罪, and 运输贩卖毒品 becomes 贩卖、运输毒品罪.
    """
    charge = _CASE_SUFFIX_PATTERN.sub("", _NOISE_PATTERN.sub("", _strip_annotations(text)))
    charge = _LEADING_VERB_PATTERN.sub("", charge).translate(_PUNCTUATION_TABLE).strip("、；;")
    if not charge or charge[-1].isascii():  # a label in another language
        return text.strip() if charge else ""
    charge = _OBJECT_BOUNDARY_PATTERN.sub("、", _sort_selective_acts(charge.rstrip("罪") + "罪"))
    return _CANONICAL_NAMES.get(charge, charge)


def names_selection(conclusion: str, charge: str) -> bool:
    """Return whether `conclusion` names some options of a selective `charge`: 构成窝藏罪 for 窝藏、包庇罪."""
    return "、" in charge and any(
        set(name) <= set(charge) and name[:-1] not in _STANDALONE_CHARGES
        for name in _NAMED_CHARGE_PATTERN.findall(conclusion)
    )


def _strip_annotations(text: str) -> str:
    """Return `text` without its category path and its parenthetical citations."""
    return _PATH_PREFIX_PATTERN.sub("", _PARENTHETICAL_PATTERN.sub("", text))


def _sort_selective_acts(charge: str) -> str:
    """Put the acts of a selective `charge` in the statute's order."""
    if selective := _SELECTIVE_CHARGE_PATTERN.fullmatch(charge):
        acts = set(re.findall(_ACT_REGEX, selective[2]))
        for group in _ACT_GROUPS:
            if acts <= set(group):
                return (selective[1] or "") + "、".join(act for act in group if act in acts) + selective[3]
    return charge
