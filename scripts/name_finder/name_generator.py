"""Random generation of names for people, places and companies."""

from collections import Counter
from collections.abc import Iterable
from random import Random

from modelzoo.text.people.dictionary import get_log_frequency, get_pos_tag
from modelzoo.text.people.lexicon import (
    COMPOUND_SURNAMES,
    FREQUENT_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    LIKELY_SURNAMES,
    SURNAMES,
    TRANSLITERATION_CHARACTERS,
)
from scripts.name_finder.vocabulary import (
    AMBIGUOUS_CHARACTERS,
    WeightedSampler,
    get_character_sampler,
    get_word_samplers,
    list_full_names,
    list_given_names,
)

# The characters of GB 2312, any of which can occur in a name.
GB2312_CHARACTERS = [
    bytes([row, cell]).decode("gb2312") for row in range(0xB0, 0xF8) if row != 0xD7 for cell in range(0xA1, 0xFF)
]
# Common Tibetan, Mongolian, Uyghur, Yi and Dai names.
_TRANSLITERATED_NAMES = """
扎西 次仁 卓玛 多吉 格桑 尼玛 达瓦 拉姆 央金 旺堆 丹增 洛桑 索朗 德吉 白玛 普布 巴桑 平措 才让 央吉 土旦
土登 曲珍 旦增 顿珠 巴特尔 其其格 乌兰 朝鲁 斯琴 娜仁 格日勒 巴图 苏和 乌云 萨仁 阿古拉 图雅 高娃 宝音
那顺 哈斯 敖登 毕力格 塔娜 买买提 艾力 古丽 阿依 吐尔逊 阿不都 艾尔肯 热合曼 玉素甫 努尔 阿里木 库尔班
依明 亚森 艾山 米吉提 阿扎提 吉克 阿苏 曲比 沙马 阿呷 木呷 尔古 拉哈 阿牛 伍呷 岩温 岩罕 玉香 岩香
"""
# Dictionary words that are also used as personal names.
_WORD_NAMES = """
和平 胜利 光明 文明 成功 永远 长江 黄河 高山 高峰 高原 高兴 高飞 田野 原野 平原 海洋 江山 江南 白云 白雪 白杨 杨柳
方向 方圆 向阳 向东 向上 向前 金鑫 黄金 金山 雷雨 雷鸣 夏天 夏雨 秋天 春天 春雷 宁静 安宁 安康 康健 富强 富贵 幸福
吉祥 如意 团结 建设 国庆 解放 红旗 青山 青春 朝阳 阳光 彩霞 彩虹 玫瑰 牡丹 梅花 莲花 海棠 百合 百灵 凤凰 珍珠 宝玉
许诺 许愿 常青 常胜 万里 万象 时光 余晖 齐心 严明 严肃 温馨 温暖 陶冶 武装 石磊 林海 林立 章程 程序 路遥 于飞 周到
"""
TRANSLITERATED_NAMES, WORD_NAMES = _TRANSLITERATED_NAMES.split(), _WORD_NAMES.split()


class NameGenerator:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        surname_counts = Counter(name[0] for name in list_full_names())
        self.surnames = WeightedSampler(
            {
                surname: (surname_counts[surname] + 10) ** 0.6 * _get_surname_weight(surname)
                for surname in sorted(SURNAMES)
            }
        )
        self.given_names = list_given_names()
        # Words that can be given names, such as 胜利 and 长城.
        self.words = [
            word
            for word in _list_dictionary_words(GIVEN_NAME_CHARACTERS, GIVEN_NAME_CHARACTERS)
            if 3 < get_log_frequency(word) < 8.5
        ]
        self.word_names = [
            word
            for word in _list_dictionary_words(sorted(LIKELY_SURNAMES), GIVEN_NAME_CHARACTERS)
            if get_log_frequency(word) < 7.5
        ]
        self.attested_characters = "".join(self.given_names)
        self.typical_characters = [
            character for character in self.attested_characters if character in GIVEN_NAME_CHARACTERS
        ]

    def generate_name(self, atypical_rate: float = 0.025) -> str:
        """Return a full name, or with probability `atypical_rate` a word (高原), a given name or a transliteration."""
        if self.rng.random() < atypical_rate:
            transliterated = ["".join(self.rng.choices(TRANSLITERATION_CHARACTERS, k=self.rng.choice([2, 3, 3])))]
            return self.rng.choice(
                self.rng.choice(
                    [WORD_NAMES, WORD_NAMES, self.word_names, self.given_names, transliterated, TRANSLITERATED_NAMES]
                )
            )
        name = self.sample_surname() + self.sample_given_name()
        return self.generate_name() if name[-1] in "镇乡村县市区州家路街" and self.rng.random() < 0.9 else name

    def generate_redacted_name(self) -> str:
        visible = self.rng.choice(self.typical_characters)
        endings = ["某", "某某", "某甲", f"某{self.rng.randint(1, 9)}", f"某{visible}", f"{visible}某"]
        return self.sample_surname() + self.rng.choices(endings, [45, 20, 12, 12, 8, 3])[0]

    def generate_proper_noun(self) -> str:
        """Return the name of a place, a company or a brand. Many of them resemble personal names."""
        rng, random_value = self.rng, self.rng.random()
        if random_value < 0.2:
            return get_word_samplers()["ns"].sample(rng)[:2]
        if random_value < 0.3:
            return self.surnames.sample(rng) + rng.choice("家家家庄楼桥湾集店营河山岗塘溪田坊埠口")
        if random_value < 0.4:
            return self.generate_name(atypical_rate=0.2)
        if random_value < 0.45:
            return rng.choice(["某某", "某", "××"])
        return "".join(
            rng.choice([self.sample_character(), get_character_sampler().sample(rng)])
            for _ in range(2 + (random_value > 0.88))
        )

    def sample_surname(self) -> str:
        random_value = self.rng.random()
        if random_value < 0.02:
            return self.rng.choice(sorted(COMPOUND_SURNAMES))
        if random_value < 0.035:  # a surname that is not in the lexicon
            return self.rng.choice(self.rng.choice([GIVEN_NAME_CHARACTERS, GB2312_CHARACTERS]))
        return self.surnames.sample(self.rng)

    def sample_given_name(self) -> str:
        random_value = self.rng.random()
        if random_value < 0.33:
            return self.sample_character()
        if random_value < 0.36:
            return self.sample_character() * 2
        if random_value < 0.44:
            return self.rng.choice(self.words)
        if random_value < 0.7:
            return self.rng.choice(self.given_names)
        return self.sample_character() + self.sample_character()

    def sample_character(self) -> str:
        return self.rng.choice(
            self.rng.choices(
                [
                    self.attested_characters,
                    GIVEN_NAME_CHARACTERS,
                    AMBIGUOUS_CHARACTERS,
                    GB2312_CHARACTERS[:3755],
                    GB2312_CHARACTERS,
                ],
                [50, 42, 3, 2, 3],
            )[0]
        ).replace("某", "明")


def _list_dictionary_words(firsts: Iterable[str], seconds: str) -> list[str]:
    """Return the two-character nouns and adjectives that combine one of `firsts` with one of `seconds`."""
    return [
        first + second
        for first in firsts
        for second in seconds
        if get_pos_tag(first + second) in ("n", "nr", "nz", "a")
    ]


def _get_surname_weight(surname: str) -> float:
    return 1 if surname in FREQUENT_SURNAMES else 0.7 if surname in LIKELY_SURNAMES else 0.3
