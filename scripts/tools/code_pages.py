"""How often the reader finds the code page of a small table, at several priors for Windows-1252.

python scripts/tools/code_pages.py
"""
# ruff: noqa: RUF001

import random
from collections import Counter

from shortlaw.data.sources import files

WORDS = {
    "German": (
        "cp1252",
        "Zürich München Köln Düsseldorf Größe weiß grün männlich Straße Österreich Bern Hamburg rot weiblich",
    ),
    "French": (
        "cp1252",
        "café thé créée été Besançon Orléans Nîmes élevé très_bien français Noël Paris Lyon faible",
    ),
    "Spanish": ("cp1252", "España Málaga León Córdoba niño sí año pequeño Cádiz Logroño Madrid no grande"),
    "Portuguese": (
        "cp1252",
        "São_Paulo coração não Brasília Goiânia médio Maceió irmã Belém Porto sim Recife",
    ),
    "Nordic": (
        "cp1252",
        "Århus Tromsø Malmö Göteborg blå grøn Ålesund Jyväskylä Næstved Västerås Oslo Bergen",
    ),
    "Italian": ("cp1252", "città Forlì perché più caffè Cantù lunedì martedì sì Roma Milano"),
    "Icelandic": ("cp1252", "Ísafjörður Reykjavík Þingvellir Kópavogur Hafnarfjörður Garðabær Akureyri"),
    "English": ("cp1252", "£5 £10 €20 20°C µg kg/m³ ½ don’t 18–24 “good” ±2 naïve café low high medium"),
    "Prices": ("cp1252", "£5 £7 £10 £12.50 £0.99 £250 £1000 £18"),
    "Polish": (
        "cp1250",
        "Łódź Kraków Gdańsk Wrocław Poznań Częstochowa Białystok żółty "
        "mężczyzna średni Toruń Warszawa kobieta",
    ),
    "Czech": (
        "cp1250",
        "Plzeň České_Budějovice Ústí Třebíč červená žena muž Děčín Kroměříž zelená Praha Brno",
    ),
    "Hungarian": (
        "cp1250",
        "Győr Pécs Hódmezővásárhely nő férfi zöld Gödöllő Nyíregyháza szőke Budapest Szeged",
    ),
    "Croatian": ("cp1250", "Varaždin Šibenik Čakovec Đakovo Poreč žena muškarac smeđa Zagreb Split"),
    "Romanian": ("cp1250", "Bucureşti Iaşi Timişoara Constanţa Braşov Bacău bărbat roşu Cluj Arad"),
    "Latvian": (
        "cp1257",
        "Rīga Liepāja Jūrmala Cēsis Rēzekne Jēkabpils vīrietis zaļš Ķekava Kuldīga Ventspils sieviete",
    ),
    "Lithuanian": (
        "cp1257",
        "Klaipėda Šiauliai Panevėžys Marijampolė Mažeikiai žalia mėlyna Plungė Biržai Vilnius Kaunas",
    ),
    "Estonian": ("cp1257", "Pärnu Võru Jõhvi Põlva Kärdla Türi šokolaad Tallinn Tartu"),
    "Turkish": (
        "cp1254",
        "İstanbul Eskişehir Aydın Muğla Diyarbakır kadın kırmızı yeşil hayır Çorum Ankara erkek",
    ),
    "Russian": ("cp1251", "Москва Казань Самара красный синий мужчина женщина да нет Новосибирск"),
    "Ukrainian": ("cp1251", "Київ Львів Харків Одеса червоний чоловік жінка так ні"),
    "Greek": ("cp1253", "Αθήνα Θεσσαλονίκη Πάτρα κόκκινο άνδρας γυναίκα ναι όχι"),
    "Hebrew": ("cp1255", "ירושלים חיפה אדום כחול גבר אישה כן לא"),
    "Arabic": ("cp1256", "القاهرة الرياض دبي أحمر أزرق ذكر أنثى نعم لا"),
    "Thai": ("cp874", "กรุงเทพ เชียงใหม่ ภูเก็ต แดง ชาย หญิง ใช่"),
    "Japanese": ("cp932", "東京 大阪 京都 さいたま 男性 女性 はい いいえ りんご"),
    "Chinese": ("gb18030", "北京 上海 广州 深圳 红色 男 女 是 否"),
    "Chinese, traditional": ("cp950", "臺北 高雄 臺中 紅色 藍色 男 女 是 否"),
    "Korean": ("cp949", "서울 부산 대구 인천 남자 여자 예 아니오"),
    "Western, on a Mac": ("mac-roman", "Zürich München Köln café été Orléans Málaga niño Bern Paris"),
}
PRIORS = (0, 0.003, 0.007, 0.02)


def tables(words, rng):
    """Tables with 1, 2, 4 or 8 different labels, from a few rows to 300, in three layouts."""
    for size in (1, 2, 4, 8) * 8:
        labels = [""]
        while "".join(labels).isascii():
            labels = rng.sample(words, min(size, len(words)))
        rows = labels + rng.choices(labels, k=rng.choice([0, 10, 60, 300]))
        header, row = rng.choice(
            [("c", "{1}"), ("site,x", "{1},{2:.2f}"), ("id;name;value", "{0};{1};{2:.0f}")]
        )
        lines = [header, *(row.format(i, label, rng.gauss(50, 9)) for i, label in enumerate(rows))]
        yield "".join(line + "\r\n" for line in lines)


def main():
    rng = random.Random(0)
    samples = {
        name: list(tables([word.replace("_", " ") for word in words.split()], rng))
        for name, (_, words) in WORDS.items()
    }
    right = Counter()
    for prior in PRIORS:
        files._WESTERN_PRIOR = prior
        for name, (page, _) in WORDS.items():
            for text in samples[name]:
                is_right = files.decoded(text.encode(page), None)[0] == text
                right[page, prior] += is_right
                right["all", prior] += is_right
    sizes = Counter(WORDS[name][0] for name, texts in samples.items() for _ in texts)
    print(f"{'page':10} {'tables':>6}", *(f"{prior:>6}" for prior in PRIORS))
    for page, size in [*sizes.items(), ("all", sizes.total())]:
        print(f"{page:10} {size:6}", *(f"{right[page, prior]:6}" for prior in PRIORS))


if __name__ == "__main__":
    main()
