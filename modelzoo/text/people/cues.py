"""Words next to a candidate name that indicate a person, or a place, company or product."""

import re

from modelzoo.text.people.dictionary import LOCATION_SUFFIX_REGEX, PERSON_NOTE_PATTERN, get_log_frequency, get_pos_tag

# Relatives, job titles and other nouns that a name follows in apposition.
_APPOSITIVES = """
妻子 丈夫 儿子 女儿 父亲 母亲 哥哥 弟弟 姐姐 妹妹 姐夫 妹夫 表哥 表弟 表姐 表妹 堂兄 堂弟 侄子 侄儿 侄女 外甥 舅舅
叔叔 岳父 岳母 女婿 儿媳 前妻 前夫 女友 男友 朋友 同学 同事 邻居 老乡 工友 网友 其妻 其夫 其父 其母 其子 其女 其兄
其弟 其姐 其妹 之妻 之子 之女 之父 之母 村民 居民 店主 业主 车主 房东 老板 司机 乘客 行人 民警 辅警 协警 法官 医生
员工 职工 吸毒人员 工作人员 孙女 经理 主任 书记 会计 出纳 专干 局长 科长 处长 所长 站长 队长 厂长 矿长 校长 院长
村长 组长 董事长 代表人 负责人 承包人 乘车人 驾驶员 驾驶人 业务员 服务员 安全员 案外人 户名 户名为 户主 举报人
报案人 借款人 担保人 介绍人 中间人
经营者 经营人 经营户 支书 股东 主管 群众 女子 男子 好友 之夫
"""
# Verbs whose object is always a person, and verbs whose object often is.
_STRONG_VERBS = "伙同 纠集 邀约 指使 容留 卖给 售给 借给 押给 让给 价格向 带领 雇请 电话联系 电话让 搭载"
_WEAK_VERBS = "给 收受 接受 雇佣 联系 帮助 殴打 赔偿 找 骗取 通过 车载"
STRONG_LEFT_CUES = (*_APPOSITIVES.split(), *_STRONG_VERBS.split())
# Also prepositions, conjunctions and the last characters of nouns for people: 经营者, 行长.
_WEAK_LEFT_CUES = (*_WEAK_VERBS.split(), *"向与和及为从叫让帮欠由经予对同、人员者长户友")
_STRONG_RIGHT_CUE_PATTERN = re.compile(
    f"{PERSON_NOTE_PATTERN.pattern}|等[\\d一二两三四五六七八九十]{{0,3}}人|[二两三]人|夫[妇妻]|父子|本人|驾驶[的（]|骑[行乘]"
    r"|家中|名下|的?(?:请托|陈述|证言)|(?:所|贿)送|送的|吸食|发生口角|之[妻夫子女父母兄弟姐妹]|同居|为首|[（(]\d{4}年\d{1,2}月"
)
_WEAK_RIGHT_CUE_PATTERN = re.compile(
    "驾[驶车]|受伤|死亡|家[里的门]|的?(?:名义|身份证|银行卡)|给予的|经营的|停[放在]|贩卖|医生|签订|报警|借款|投注|位于|保管"
    "|介绍|出具|约定|商定|陪同|提供|所有|账户|的(?:[背挎钱]包|手机|出租车)|处[借购买取索收]|扣[下押]|撞[倒伤]|相撞|等(?!地|[多几]家)"
)
_NON_PERSON_SUFFIX_PATTERN = re.compile(
    f"{LOCATION_SUFFIX_REGEX}|[园城府阁轩岭寨弄站场栋幢座]|\\d+(?:[号幢栋座弄室]|单元)|[A-Za-z]{{2}}|字第|[（(〔]\\d{{4}}"
    "|自然村|信用社|分[公局行]|办事处|家[园居具属]|假日|购物|会员|物流|快递|网络|在线|装饰|建材|医疗器|司法鉴|交警|项目"
    '|[”"]?牌|手机[一1\\d]|[轿货客]车|[二两三]轮|摩托|电动|茶叶|酒水|海关|之家|地板|陶瓷|卫浴'
)
NON_PERSON_ENDINGS = "镇乡村县市区路街巷道屯寨砦庄湾岭坡陂洼岗堡集桥园苑阁轩厂店局科牌车刀丸币品元部肢"


def score_person_cues(text: str, start: int, end: int) -> int:
    """Return how strongly the words next to `text[start:end]` indicate a person: 0 to 2 for each side."""
    left = 2 if text.endswith(STRONG_LEFT_CUES, 0, start) else text.endswith(_WEAK_LEFT_CUES, 0, start)
    right = 2 if _STRONG_RIGHT_CUE_PATTERN.match(text, end) else bool(_WEAK_RIGHT_CUE_PATTERN.match(text, end))
    return left + right


def follows_place(text: str, start: int) -> bool:
    """Return whether the word before `start` is a place, which a smaller place or a company usually follows."""
    previous = text[max(0, start - 2) : start]
    return previous.endswith(tuple("省市县区镇乡")) or (
        get_pos_tag(previous) == "ns" and get_log_frequency(previous) > 7
    )


def has_non_person_suffix(text: str, end: int) -> bool:
    """Return whether the word at `end` makes the preceding span a place, company or product: 华泰酒店, 永兴牌."""
    return bool(_NON_PERSON_SUFFIX_PATTERN.match(text, end))


def splits_word(text: str, start: int) -> bool:
    """Return whether a dictionary word crosses the boundary before `start`, as 公司 does in 公|司顺利."""
    words = (text[start - 1 : start + 1], text[start - 2 : start + 1], text[start - 1 : start + 2])
    return start > 1 and any(get_log_frequency(word) > 2 for word in words)
