"""Rule-based check that a rationale states the elements of its charge. Results do not depend on the corpus."""

import re

_PUBLIC_OFFICIAL = "(?<!非)国家(?:机关)?(?:工作)?人员|公职|公务|(?<!非)国有|国家机关"
_USE_OF_OFFICE = "职务|职权|便利"
_BRIBE_TAKEN = "收[受取]|索[取要贿]|受贿"
_BRIBE_GIVEN = "给[予付与]|送|行贿"
_DRUG = "毒|冰|丙胺|海洛因|氯胺酮|大麻|鸦片"
# Most offenses are described by their names. These are not, or share their wording with a similar offense. All
# patterns of a charge must match.
_ELEMENTS = {
    "故意伤害罪": ["伤害|损害他人|(?:故意|[打刺捅砍]).*[伤死]"],
    "故意杀人罪": ["杀|剥夺.*生命|(?:故意|[刺捅砍掐扼勒]).*死"],
    "过失致人死亡罪": ["过失|疏忽|预见|轻信", "死"],
    "非法拘禁罪": ["拘禁|自由"],
    "交通肇事罪": ["交通|驾驶", "肇事|死|重伤|重大.{0,4}事故"],
    "危险驾驶罪": ["[醉饮]酒|酒[后精]|乙醇|竞驶|额定|超[员速]|危险化学品", "驾"],
    "放火罪": ["[放纵点]火|[点引]燃|焚烧"],
    "盗窃罪": ["[盗窃偷]"],
    "抢劫罪": ["[抢劫]|(?:暴力|胁迫).*[盗窃取]"],
    "抢夺罪": ["夺取|抢夺"],
    "敲诈勒索罪": ["敲诈|勒索|(?:威胁|要挟|恐吓|胁迫).*索"],
    "诈骗罪": ["骗"],
    "合同诈骗罪": ["骗", "合同|协议"],
    "贷款诈骗罪": ["骗", "贷"],
    "信用卡诈骗罪": ["骗|透支|冒用", "卡"],
    "集资诈骗罪": ["骗|非法占有", "集资|吸收|公众"],
    "非法吸收公众存款罪": ["吸收|吸存|集资|募集"],
    "贪污罪": ["贪污|侵[吞占]|[骗套窃]取|占有|私分", "贪污|公共财|公款|国[家有]"],
    "职务侵占罪": ["侵[吞占]|占有|[占据]为", _USE_OF_OFFICE],
    "挪用公款罪": ["挪", "公款|" + _PUBLIC_OFFICIAL],
    "挪用资金罪": ["挪", "资金|单位|公司"],
    "受贿罪": [_BRIBE_TAKEN, f"^(?!.*非国家).*(?:{_PUBLIC_OFFICIAL}|{_USE_OF_OFFICE})"],
    "非国家工作人员受贿罪": [_BRIBE_TAKEN, "非国[家有]|公司|企业|单位|村|社区|医"],
    "行贿罪": [_BRIBE_GIVEN, "行贿|" + _PUBLIC_OFFICIAL],
    "单位行贿罪": [_BRIBE_GIVEN, "单位|公司"],
    "对非国家工作人员行贿罪": [_BRIBE_GIVEN, "非国家|公司|企业|单位|村|医"],
    "玩忽职守罪": ["玩忽|不负责|失职|[不未没].{0,8}履[行职]"],
    "滥用职权罪": ["职权"],
    "妨害公务罪": ["[阻妨][碍害挠]|袭击|抗拒|暴力", "执[行法]|公务|警"],
    "寻衅滋事罪": ["寻衅|滋事|随意|任意|无故|强拿|起哄|闹事|辱骂|恐吓|拦截"],
    "开设赌场罪": ["赌场|赌博(?:网站|机|场所|功能)|(?:开设|提供).*赌"],
    "赌博罪": ["赌|六合彩"],
    "掩饰、隐瞒犯罪所得罪": ["所得|赃", "明知|掩饰|隐瞒"],
    "虚假诉讼罪": ["捏造|虚[假构]", "诉"],
    "妨害信用卡管理罪": ["[信银][用行]卡"],
    "侵犯著作权罪": ["著作权|复制|发行|盗版"],
    "假冒注册商标罪": ["商标"],
    "非法经营罪": ["经营|市场秩序|专[卖营]"],
    "贩卖毒品罪": ["[贩卖售]", _DRUG],
    "运输毒品罪": ["运", _DRUG],
    "非法持有毒品罪": ["持有", _DRUG],
    "容留他人吸毒罪": ["容留|场所", "吸|注射"],
}
MIN_NAME_OVERLAP = 0.5  # for other charges: the fraction of the name's characters that must be in the rationale


def fits_charge(rationale: str, charge: str) -> bool:
    if charge in _ELEMENTS:
        return all(re.search(pattern, rationale) for pattern in _ELEMENTS[charge])
    name_characters = set(re.sub("非法|故意|罪$|[、（）]", "", charge))
    return len(name_characters & set(rationale)) >= MIN_NAME_OVERLAP * len(name_characters)
