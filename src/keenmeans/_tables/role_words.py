"""Headers of numbers that label rows, as lower-case words without accents. Data only."""

import re

COORDINATE = re.compile(
    r"\b(geo ?)?(lon|lng|latitud[eo]?|longitude|(lat|long)itudine)\b"
    r"|\b(coord|coords|coordinates?|coordenadas?|koordinaten?|easting|northing)\b"
    r"|breitengrad|langengrad|breedtegraad|lengtegraad|geograficzna|\b(enlem|boylam)\b"
    r"|широта|долгота|довгота|[纬经緯經経]度|\u110b\u1171\u1103\u1169|\u1100\u1167\u11bc\u1103\u1169"
)
# These have other meanings, and are believed as a pair.
LATITUDE = re.compile(r"\b(geo ?)?(lat|latitud[eo]?)\b")
LONGITUDE = re.compile(r"\b(geo ?)?(lon|lng|longitude?)\b|\blong$")
# The rest are believed only where the values have the matching shape.
POSTCODE = re.compile(
    r"\b(zip|pin|post|postal|posta|plz|cep|cap|cp|npa|psc|pos)( ?(code|kod[ue]?|nr|no))?"
    r"( prefix)?$|postleitzahl|postnummer|postinumero|pocztowy|iranyitoszam|индекс"
    r"|邮政编码|郵便番号|郵遞區號"
)
PHONE = re.compile(
    r"\b(tel|tele[fp]h?on\w*|phone|mobil\w*|cell|celular|movil|handy|contact|whatsapp|msisdn|fax)\b"
    r"|телефон|电话|電話|手机"
)
# "Loyalty number", "Müşteri No", "Номер карты"; but "number of orders" counts.
SERIAL_NUMBER = re.compile(
    r"\b(number|num|no|nr|nbr|numero|numarasi)$|^(numero|nr|no|номер)\b(?! of\b)|番号$|編號$"
)
YEAR = re.compile(r"\b(year|yr|yob|jahr|annee|ano|anno|jaar|rok|год)\b|jahr$|年")
# A part of a date, and the most that it can be.
DATE_PARTS = {
    re.compile(r"\b(quarter|qtr|quartal|trimestre)$|季度$"): 4,
    re.compile(r"\b(weekday|dow|wochentag)$|day ?of ?week$|星期$"): 7,
    re.compile(
        r"\b(month|mois|mes|mese|maand|miesiac|месяц)( (no|num|number))?$|monat$|月份?$"
    ): 12,
    re.compile(r"\b(hour|stunde|heure|hora)$|hour of day$"): 24,
    re.compile(r"\b(day|tag|jour|dia|giorno)$|day ?of ?month$"): 31,
    re.compile(r"\b(week|woche|kw|semaine|semana)( (no|num|number))?$|week ?of ?year$"): 53,
    re.compile(r"day ?of ?year$"): 366,
}
# Before a part of a date, these make it a rate or a span: "logins last month".
PERIOD = re.compile(r"\b(a|per|pro|par|por|al|im|each|every|last|past|this|next|first|in|since)\b")
# Amounts in other languages than vocabulary.MEASURE_WORD's, whatever shape their values have.
AMOUNT = re.compile(
    r"\b(cost|fee|limit|profit|budget|loan|wage|pay|points|population|calories|usd|eur|gbp)\b"
    r"|\b(weeks|hours|minutes|times|duration|logins|sessions|calls|views|clicks)\b"
    r"|betrag|umsatz|gehalt|einkommen|preis|anzahl|montant|revenu|salaire|prix|importe|ingreso"
    r"|salario|preci?o\b|valor|renda|reddito|tutar|gelir|kwota|dochod|сумма|доход|цена|зарплата"
    r"|金额|金額|收入|年収|売上|价格|数量"
)
