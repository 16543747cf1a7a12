"""Cues: patterns for the circumstances that distinguish similar offenses, each covering many synonyms.

Most charges have too few cases for a model to learn that 局长 and 镇长 are equivalent. The charge predictor learns
which charge a cue indicates. It hashes the cue names into feature columns, so renaming one invalidates saved
models.
"""

import re

_CUE_REGEXES = {
    # The defendant's role
    "official": "被告人[^。]{0,12}任[^。]{0,40}?"
    "(?:[处科厅镇乡县市区所署]长|局|政府|党委|党组|[县市区省]委|国有|国企|公安|法院|检察|民警)"
    "|国家(?:机关)?工作人员|国有(?:独资|企业|公司)|事业单位|协助[^，。]{0,10}政府",
    "village": "被告人[^。]{0,12}[任系][^。]{0,40}?(?:村[委主支党民会]|社区|居委|小组|组长)",
    "employee": "被告人[^。]{0,12}[任系在][^。]{0,40}?(?:公司|厂|店|信用[联社]|银行)[^。]{0,20}?"
    "(?:经理|业务员|员工|主管|销售|采购|出纳|会计|总监|店长|工作)",
    "office": "职务(?:上的|之)?便|职权|工作(?:上的|之)?便",
    # How property is obtained or used
    "takes": "被告人[^。]{0,80}?(?:收受|索[取要]|收取[^，。]{0,10}(?:回扣|好处费))|[送给予]给?被告人",
    "gives": "被告人[^，。]{0,30}?(?:送给|给予|行贿|贿送)(?!被告人)|为了?(?:谋取|获取)不正当",
    "borrows": "挪用|挪[作给归]|归个人使用|[3三]个月未|营利活动|炒股|理财",
    "keeps": "[据占]为[己已]有|侵[吞占]|私分|平账|套取|虚[报列开增]",
    "steals": "盗[走窃得]|窃[取得]|偷[走盗]",
    "snatches": "[趁乘][^，。]{0,10}不[备注]|抢[走夺得]|夺[走取]|拽",
    "robs": "抢劫|劫[取得走]|抗拒抓捕|捆绑|搜身|强行",
    "fences": "明知[^。]{0,30}(?:赃|所得|盗|来路不明|骗)|收[购赃]",
    # Means of deception
    "ruse": "谎称|虚构|冒充|编造|骗[取得]|伪造|隐瞒",
    "contract": "签订[^，。]{0,25}(?:合同|协议)|(?:合同|协议)约定|履行[^，。]{0,6}(?:合同|协议)",
    "trade": "租[赁车用]|货款|购销|供货|保证金|工程|定金|预付",
    "favour": "(?:帮[助忙]?|办理|安排|找)[^，。]{0,10}(?:工作|关系|入学|户口|驾驶?[证照]|取保)|恋爱|微信|网[上络]",
    "loan": "(?:银行|信用[联社]|金融)[^。]{0,20}贷款|按揭",
    "deposits": "不特定|公众|高[息额]|月[息利]|集资|投资人",
    # Motive and manner of violence
    "wanton": "无故|随意|无端|借故|无事生非|滋事|挑衅|逞强|任意|发泄|借酒",
    "drinking": "酒后|醉酒|饮酒|喝酒|KTV|酒吧|歌厅|烧烤|夜[宵市]",
    "quarrel": "因[^，。]{0,20}(?:纠纷|琐事|矛盾|口角|争执|争吵)|邻居|同村",
    "threatens": "威胁|恐吓|要挟|胁迫|相威",
    "smashes": "[砸打踢踹][坏毁烂碎]|打砸|损[毁坏]|毁[坏损]",
    "beats": "殴打|厮打|撕打|拳打|打伤|砍伤|捅伤|互殴",
    "persists": "连续|[数多十][余几]?[刀下]|猛[砍刺击]",
    "kills": "杀[死害人]|[掐勒扼捂]住?[^，。]{0,6}[颈脖口]|[颈脖][^，。]{0,6}[数多]刀"
    "|窒息|抛尸|掩埋|自杀|同归于尽|[弄捅砍撞]死",
    "resists": "(?:民警|辅警|协警|交警|执法人员)[^。]{0,12}(?:伤|咬|撞倒)"
    "|[阻辱殴咬推踢][^，。]{0,6}(?:民警|辅警|协警|交警|执法)",
    # Location of an accident
    "road": "交通事故|事故认定|交警|交通警察",
    "site": "工地|厂区|院内|施工|倒车|小区内|作业",
    # Drugs and gambling
    "sells": "贩卖|[卖售]给|出售|毒资|交易",
    "carries": "运输|运[送往至]|乘坐|携带|[火客班]车|机场|检查站|收费站|体内",
    "hosts": "容留|提供[^，。]{0,6}(?:吸毒|吸食)|一起吸食|共同吸食",
    "casino": "开设|赌场|赌博机|游戏机|代理",
}
_CUE_PATTERNS = {name: re.compile(pattern) for name, pattern in _CUE_REGEXES.items()}


def find_cues(fact: str) -> list[str]:
    return [name for name, pattern in _CUE_PATTERNS.items() if pattern.search(fact)]
