#include "data/reader/names.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/words.h"

const char *const ROLE_NAMES[ROLE_COUNT] = {"open",      "high",        "low",  "close", "volume",
                                            "adj-close", "tick-volume", "date", "time",  "symbol"};

/* Folded, and with the spaces taken out. */
static const struct {
    Role role;
    Fit fit;
    const char *names;
} NAMES[] = {
    {ROLE_OPEN, FIT_EXACT,
     "open opening openprice eroffnung eroeffnung eroffn eroffnungskurs erster ouverture ouv ouvert premier apertura "
     "abertura openingskoers otwarcie oppning oppen oppningskurs открытие откр"},
    {ROLE_HIGH, FIT_EXACT,
     "high highest highprice hi hoch tageshoch hochst hochstkurs haut plushaut maximo maxima massimo alto hoog hoogste "
     "najwyzszy hogst hogsta максимум макс"},
    {ROLE_HIGH, FIT_SECOND, "max maximum maks"},
    {ROLE_LOW, FIT_EXACT,
     "low lowest lowprice lo tief tagestief tiefst tiefstkurs bas plusbas minimo minima bajo laag laagste najnizszy "
     "lagst lagsta минимум мин"},
    {ROLE_LOW, FIT_SECOND, "min minimum"},
    {ROLE_CLOSE, FIT_EXACT,
     "close closing closeprice closelast schluss schlusskurs cloture clot fermeture cierre cerrar chiusura fechamento "
     "fecho slot slotkoers zamkniecie stangning stangningskurs slutkurs закрытие"},
    {ROLE_CLOSE, FIT_SECOND, "last lastprice zuletzt letzter dernier ultimo laatste ostatnio senaste"},
    {ROLE_CLOSE, FIT_VAGUE, "settle settlement value nav"},
    {ROLE_VOLUME, FIT_EXACT, "volume vol volumen volumi wolumen wol volym stucke объем"},
    {ROLE_VOLUME, FIT_SECOND, "realvolume totalvolume basevolume volumefrom sharestraded quantity qty umsatz"},
    {ROLE_TICK_VOLUME, FIT_EXACT, "tickvol tickvolume"},
    {ROLE_DATE, FIT_EXACT,
     "date datetime timestamp unix unixtime unixtimestamp epoch opentime timeopen starttime tradedate dtyyyymmdd datum "
     "zeitstempel fecha data дата"},
    {ROLE_DATE, FIT_SECOND, "day dt ts ds period month tag jour dia giorno start"},
    {ROLE_CLOCK, FIT_EXACT, "time hour zeit uhrzeit heure hora ora tijd czas godzina tid время"},
    {ROLE_SYMBOL, FIT_EXACT, "symbol symbols ticker tickers sym symbole simbolo symbool тикер"},
    {ROLE_SYMBOL, FIT_SECOND, "pair instrument code isin asset stock security market name"},
    {ROLE_OPEN, FIT_LETTER, "o"},
    {ROLE_HIGH, FIT_LETTER, "h"},
    {ROLE_LOW, FIT_LETTER, "l"},
    {ROLE_CLOSE, FIT_LETTER, "c"},
    {ROLE_VOLUME, FIT_LETTER, "v"},
    {ROLE_DATE, FIT_LETTER, "t"},
};

static const char PRICE_WORDS[] = "price px kurs cours prix precio prezzo preco koers cena pris цена";
static const char JOINING_WORDS[] = "de di du d del 1 2 3 4 5 6 7 8 9";
static const char ADJUSTED_WORDS[] = "adj adjusted bereinigt bereinigter angepasst ajuste ajustee ajustado ajus "
                                     "rettificata rettificato aggiustata";
/* "Open Interest" is no open, and "Prev Close" no close. */
static const char DERIVING_WORDS[] =
    "prev previous prior pre next interest int week wk 52 52w year change chg % pct "
    "percent return returns log diff ratio band ma sma ema avg average weighted taker implied";

static Meaning look_up(const char *word, size_t size) {
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (words_include(NAMES[i].names, word, size, false)) return (Meaning){NAMES[i].role, NAMES[i].fit, false};
    return (Meaning){ROLE_NONE, FIT_NONE, false};
}

/* For a name of several words, of which one is known. */
static Meaning qualified_meaning(const char *words) {
    Role role = ROLE_NONE;
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (words_include(DERIVING_WORDS, words, size, false)) return (Meaning){ROLE_NONE, FIT_NONE, false};
        Meaning word = look_up(words, size);
        bool usable =
            word.role != ROLE_SYMBOL &&
            (word.fit == FIT_EXACT || (word.fit == FIT_SECOND && role == ROLE_NONE && word.role == ROLE_CLOSE));
        if (usable && role != ROLE_DATE && role != ROLE_CLOCK) role = word.role;
    }
    return (Meaning){role, role == ROLE_NONE ? FIT_NONE : FIT_QUALIFIED, false};
}

Meaning name_meaning(const char *name) {
    char words[WORDS_SIZE], joined[WORDS_SIZE];
    words_fold(name, strlen(name), words);
    bool adjusted = false, priced = false;
    size_t used = 0, size;
    for (const char *word = words; *word; word += size + (word[size] == ' ')) {
        size = strcspn(word, " ");
        if (words_include(ADJUSTED_WORDS, word, size, false)) {
            adjusted = true;
        } else if (words_include(PRICE_WORDS, word, size, false)) {
            priced = true;
        } else if (word[size] != ' ' || !words_include(JOINING_WORDS, word, size, false)) {
            memcpy(joined + used, word, size);
            used += size;
        }
    }
    joined[used] = '\0';
    size_t prefix = strncmp(joined, "adjusted", 8) == 0 ? 8 : strncmp(joined, "adj", 3) == 0 ? 3 : 0;
    Meaning meaning = look_up(joined + prefix, used - prefix);
    if (meaning.role == ROLE_NONE) meaning = qualified_meaning(words);
    bool ends_adjusted = strlen(words) >= 8 && strcmp(words + strlen(words) - 8, "adjusted") == 0;
    bool price_in_currency = priced && (used == 0 || words_include("usd eur gbp jpy chf usdt", joined, used, false));
    if (meaning.role == ROLE_NONE && (price_in_currency || ends_adjusted))
        meaning = (Meaning){ROLE_CLOSE, FIT_VAGUE, false};
    meaning.adjusted = adjusted || prefix;
    return meaning;
}
