"""Character and word lists for name detection, grouped by how strongly they indicate a name."""

HAN_RANGES = "\u3400-\u9fff\U00020000-\U0003134f"  # for use in a regex character class
HEAVENLY_STEMS = "甲乙丙丁戊己庚辛壬癸"
ALIAS_LETTERS = "甲乙丙戊己庚壬癸"  # omits 丁 and 辛, which are surnames and would be detected as names
REDACTION_MARKS = "某×XxＸｘⅩ*＊"  # courts write these for the redacted part of a name
NAME_SEPARATORS = "·•・‧.．?"  # between the parts of a foreign name; encoding errors often turn · into ?
# Suffixes of all role words except the defendant's.
OTHER_ROLE_SUFFIXES = ("害人", "证人", "死者", "伤者", "失主", "同案人", "同案犯", "嫌疑人")

# Characters that are almost always surnames.
_UNAMBIGUOUS_SURNAMES = (
    "王李刘陈杨赵吴徐孙朱郭郑宋韩冯邓曹彭肖萧董袁潘蒋蔡杜魏吕沈姚卢崔谭汪廖贾韦邹孟秦邱尹薛闫阎侯郝龚邵覃傅倪聂翟詹"
    "俞柯裴祁岑蒲邬樊葛邢庞殷耿焦瞿褚娄窦滕邝佟栾臧甄卞虞冼邰郜缪靳阮饶卓喻晏奚蔺仝逯亓鄢嵇隋佘闵郎蒯昝芮闻谌翁雒郗"
    "裘濮晁庾隗阚郅邴禤眭郄忻宓荀虢泮芈茹辜弋隽逄蹇郇郦邸笪糜俎於酆訾綦厍佴邛"
)
# Surnames that are also parts of common words: first the most frequent surnames, then the rest.
_FREQUENT_SURNAMES = "张黄周马胡何高林罗梁谢唐许"
_LIKELY_SURNAMES = (
    "田叶程苏丁姜钟陆范金石夏白熊江段雷龙史陶黎贺顾毛钱严武戴莫孔汤温康施牛洪齐伍颜章鲁岳申欧兰尚乔易赖文庄辛柳纪舒"
    "童凌毕季苗涂谷盛曲冉骆蓝柴鲍梅霍祝牟符艾穆卜古米宁游阳司费席卫柏宗桂麦苟戚姬屈郁池丛房寇甘景党仇刁沙敖巩匡荆冀"
    "胥桑燕楚谈薄边查蒙鞠华侬农盘宫迟丘关包左方万余付曾任安常乐贝狄湛候禹植储封容巫阙简廉屠官鄂粟漆蓬伏荣鹿母竺惠井"
    "冷栗芦卿尉麻丰帅蔚奉占吉茅戎厉檀朴亢雍杭练慕戈"
)
# Surnames that are far more often ordinary words.
_UNLIKELY_SURNAMES = (
    "于向和时应都全单那同从来过明平国海山水云花东南西门木元师商相计支权银干皮利豆区修普字刀玉岩保居强幸疏初尤由衣满"
    "战苑展原路车代连项解管成楼阿伊乌祖敬宿危况咸盖续宣晋冶赫习鱼鲜仲班靖"
    "束印畅铁密荚宦劳年台洛言随索呼昌信果纵冒闭双德虎禄牙杞妥秘巨伯宝仰浦钦钮"
    "凤苍贡扶堵宰璩寿扈郏充慎暨衡步弘广殳沃越隆融养巢红益桓经诸钭弓牧秋暴韶蓟怀籍"
)
_COMPOUND_SURNAMES = """
欧阳 司马 上官 诸葛 东方 皇甫 尉迟 公孙 令狐 慕容 司徒 夏侯 宇文 长孙 端木 轩辕 南宫 独孤 呼延 澹台 淳于
太史 申屠 闻人
"""

# Characters that are common in given names.
GIVEN_NAME_CHARACTERS = (
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬辉鹏飞宇浩凯健俊帆帅旭宁龙林欣雪婷慧莹颖琳璐晶倩"
    "建国志文海永金春晓小德世学新成庆荣忠祥福贵富兴宝振光天正东云峰波斌亮松良民生山江河清泉水源鑫森炎坤昌胜利安康泰"
    "仁义礼智信孝友朋宏洪鸿运达才财发长久远广大立卫爱兰梅菊莲花香凤美丹琴珍珠翠素淑惠娥娇媛婧妍姣娅妮娣姗婉娴妹青碧"
    "彩月星辰晨阳昊晖晔曦昕旺盛茂景秋冬夏雨雷霖露霜冰虹岩石钢铁锋锐铭锦银钧钦镇铮钊锡铖玺瑞琪琦瑜瑶璇琼瑛瑾璋珊珂玮"
    "琛环珺琨璞君臣士子彦威武毅雄豪彪虎豹麟骏驰腾翔翼鹤鸣鸽凡伦佳俭伯仲叔季兆元先克全兵冠凌勤勋力功升卓博双吉善喜嘉"
    "圣培基增奇奎宗定宜宪宽容寿少尧岗岭岳峻崇嵩川州巍巧希常延廷弘彤征心念思怀恒恩悦意慈扬政敬斐方昆昭显晋曙朝木本权"
    "材杉杨柏柱标栋树根桃桐梁梓梦楠榕欢毓汉汝沛治泽洁津洲济涌涵淼润深渊湘滨满潇灵灿炜炳烈焕然照煜熙燃献甫田申登益盼"
    "真祖祺禄禹科秉程穗竹笑简粉纯绍继维绪群翰耀联聪育致舒航艺芝芸芹苏苗若茜茹荷莉菁菲萌营蓉蓓蕊蕾薇藩衡裕誉诗诚谦贞"
    "贤跃轩辛进迪逸道邦郁钰闯阔隆雁雅雯震靖韬韵顺颂风馨高魁鲁黎齐亚京亭伊传佑余俐保修儒剑劲千南占厚启品园土坚城堂复"
    "太奕存孟守官岚峥巨庭彰恺慕战挺敦旗昱晗晴朗杭柳桥棋楚沙法泳浪淮温炯焱熠猛玄珏琰瑄瑚璟甜畅皓睿祯秦童端策篮紫细绮"
    "缘羽胡舟芒芙苑茵荔莎菡萱葵蔚西詠赛轶迎遥郎锁阁陆雍霄霆韶颜飚驹鲲鸾麒三四五九万乃习书仕伍乐怡庚祎佩哲仪寒叶莺圆"
    "丰臻伶卉乔宾玥贝喆盈玫冲曼男斯霏堃蝶冉鹃赟筱贺樱映幼汐焰影越嫦泓帼蔓佼蛟沅淦炬烨焘珩禧"
)
# Single-character words that often follow a name or a role word, and so mark a name boundary.
STOP_CHARACTERS = (
    "的了在于与和及等将被向对把从到为是系因以用持驾均已又也还都就即遂便并或而但则未不无没有曾再应可能会要想称说让叫"
    "给找打拿带送买卖收取借欠骗偷抢盗骑乘坐开走跑逃去来回进出入上下前后内外中处家所之其此该这那每各某人们一二两同共"
    "经由自往至当时见知问答看听伙犯负承受致使令提交付退赔分得获住任做作办帮请约随跟如若虽却只仅身头面手脚左右名案事"
    "死伤酒醉吸贩购属号元年月日次多个本现原另亦拒趁私非故代通行遭遇邀欲指站躺骂刺砍捅踢推拉撞冒虚谎按接派更仍尚微"
)
# Characters that are used to transliterate foreign names.
TRANSLITERATION_CHARACTERS = (
    "逊乎阔模塞费默纳恩赛勒肖库班斤亥太姆庆桑却仲吾甫孜阿艾爱安奥巴白拜贝比别波伯博卜布才措次达丹旦德登迪地蒂丁都杜"
    "顿多额俄尔法菲夫弗孚嘎尕噶盖格根古贡果哈海罕汗合赫黑呼胡霍吉济加贾江杰金居卡喀凯坎康柯科克肯拉喇莱来兰郎朗雷里"
    "力丽利莉列林琳鲁卢露伦罗洛玛马买麦迈曼芒梅蒙孟米敏摩莫木穆牧娜那乃奈南内尼妮涅努诺欧帕潘培佩皮珀普奇其齐恰乔钦"
    "琼曲冉然热仁日荣茹如肉瑞若萨撒色森沙莎斯司丝苏素孙索塔台泰坦特提铁图吐土托妥瓦万旺威维韦温沃乌伍武西希夏谢辛亚"
    "娅雅彦央耶叶依伊衣益音英尤玉约则泽扎札兹卓子祖宗佐不什史石惹呷珠姑牙汉散山"
    "翰詹汤彼瑟茜黛蕾姬狄戈亨讷芮珊"
)
# Drugs, goods and common words that look like names.
_STOP_WORDS = """
麻古 麻果 曲马 曲马多 杜冷丁 安钠咖 安纳咖 美沙酮 海洛因 苏烟 黄金叶 黄芙蓉 蓝芙蓉 蓝利群 蓝白沙 黄鹤楼
金龙鱼 利群 白沙 红旗渠 林木 林班 林权 杨树 柳树 桃树 杨梅 李子 苗木 毛竹 钱财 马仔 顾客 岳父 师傅 孙子 牟利
母亲 查明 陈述 许可 曾因 东方红 微信 向其 包内 房内 支付宝 无名氏
韩元 韩币 卢布 卢比 马克 法郎 欧元 马自达 雪佛兰 雷克萨 宾利 路虎 林肯 巴宝莉 香奈儿 金骏眉 白杨树
本金 周大福 周生生 周六福 王老吉 张裕 申通 韵达 高德 苏宁 罗汉松 白富美 高富帅
"""
# Drugs and banned additives, parts of which look like names.
SUBSTANCE_REGEX = "西布曲明|克伦特罗|沙丁胺醇|罗丹明|苏丹红|阿莫西林|罗通定|马吲哚"

# Each of these four sets includes the previous one.
UNAMBIGUOUS_SURNAMES = frozenset(_UNAMBIGUOUS_SURNAMES)
FREQUENT_SURNAMES = UNAMBIGUOUS_SURNAMES | frozenset(_FREQUENT_SURNAMES)
LIKELY_SURNAMES = FREQUENT_SURNAMES | frozenset(_LIKELY_SURNAMES)
SURNAMES = LIKELY_SURNAMES | frozenset(_UNLIKELY_SURNAMES)
COMPOUND_SURNAMES = frozenset(_COMPOUND_SURNAMES.split())
STOP_WORDS = frozenset(_STOP_WORDS.split())
