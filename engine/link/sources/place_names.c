#include "engine/link/sources/place_names.h"

#include "engine/link/hash.h"

/* A code, a space and the names. */
/* clang-format off */
static const char *const PLACES[] = {
    "AE UAE|Emirati|Emiratis|Emirates", "AF Afghan|Afghans", "AL Albanian|Albanians", "AM Armenian|Armenians",
    "AO Angolan|Angolans", "AR Argentine|Argentines|Argentinian|Argentinians", "AT Austrian|Austrians",
    "AU Australian|Australians|Aussie|Aussies", "AZ Azerbaijani|Azerbaijanis|Azeri|Azeris",
    "BA Bosnia|Bosnia-Herzegovina|Bosnian|Bosnians", "BB Barbadian|Barbadians", "BD Bangladeshi|Bangladeshis",
    "BE Belgian|Belgians", "BF Burkinabe", "BG Bulgarian|Bulgarians", "BH Bahraini|Bahrainis",
    "BI Burundian|Burundians", "BJ Beninese", "BO Bolivian|Bolivians", "BR Brazilian|Brazilians",
    "BS Bahamian|Bahamians", "BT Bhutanese", "BY Belarusian|Belarusians", "BZ Belizean|Belizeans",
    "CA Canadian|Canadians", "CD DRC|DR Congo|Democratic Republic of Congo|Congo|Congolese",
    "CG Congo-Brazzaville|Republic of Congo", "CH Swiss", "CI Côte d'Ivoire|Ivorian|Ivorians", "CL Chilean|Chileans",
    "CM Cameroonian|Cameroonians", "CN Chinese|People's Republic of China|PRC", "CO Colombian|Colombians",
    "CR Costa Rican|Costa Ricans", "CU Cuban|Cubans", "CV Cape Verde", "CY Cypriot|Cypriots",
    "CZ Czech Republic|Czech|Czechs", "DE German|Germans", "DK Danish|Dane|Danes", "DO Dominican|Dominicans",
    "DZ Algerian|Algerians", "EC Ecuadorian|Ecuadorians|Ecuadorean|Ecuadoreans", "EE Estonian|Estonians",
    "EG Egyptian|Egyptians", "ER Eritrean|Eritreans", "ES Spanish|Spaniard|Spaniards", "ET Ethiopian|Ethiopians",
    "FI Finnish|Finns", "FJ Fijian|Fijians", "FK Falklands", "FR French", "GA Gabonese",
    "GB UK|Britain|Great Britain|British|Briton|Britons|Brits", "GE Georgian|Georgians", "GH Ghanaian|Ghanaians",
    "GM Gambian|Gambians", "GN Guinean|Guineans", "GR Greek|Greeks", "GT Guatemalan|Guatemalans", "GY Guyanese",
    "HN Honduran|Hondurans", "HR Croatian|Croatians|Croat|Croats", "HT Haitian|Haitians", "HU Hungarian|Hungarians",
    "ID Indonesian|Indonesians", "IE Irish|Republic of Ireland", "IL Israeli|Israelis", "IN Indian|Indians",
    "IQ Iraqi|Iraqis", "IR Iranian|Iranians|Islamic Republic of Iran", "IS Icelandic", "IT Italian|Italians",
    "JM Jamaican|Jamaicans", "JO Jordanian|Jordanians", "JP Japanese", "KE Kenyan|Kenyans", "KG Kyrgyz",
    "KH Cambodian|Cambodians", "KP North Korean|North Koreans|DPRK|Democratic People's Republic of Korea",
    "KR South Korean|South Koreans|Republic of Korea|Korea|Korean|Koreans", "KW Kuwaiti|Kuwaitis", "KZ Kazakh|Kazakhs",
    "LA Laotian|Laotians", "LB Lebanese", "LK Sri Lankan|Sri Lankans", "LR Liberian|Liberians",
    "LT Lithuanian|Lithuanians", "LV Latvian|Latvians", "LY Libyan|Libyans", "MA Moroccan|Moroccans",
    "MD Moldovan|Moldovans", "ME Montenegrin|Montenegrins", "MG Malagasy", "MK Macedonia|Macedonian|Macedonians",
    "ML Malian|Malians", "MM Burma|Burmese", "MN Mongolian|Mongolians", "MO Macau", "MR Mauritanian|Mauritanians",
    "MT Maltese", "MU Mauritian|Mauritians", "MV Maldivian|Maldivians", "MW Malawian|Malawians", "MX Mexican|Mexicans",
    "MY Malaysian|Malaysians", "MZ Mozambican|Mozambicans", "NA Namibian|Namibians", "NE Nigerien|Nigeriens",
    "NG Nigerian|Nigerians", "NI Nicaraguan|Nicaraguans", "NL Netherlands|Holland|Dutch", "NO Norwegian|Norwegians",
    "NP Nepali|Nepalis|Nepalese", "NZ New Zealander|New Zealanders|NZ", "OM Omani|Omanis", "PA Panamanian|Panamanians",
    "PE Peruvian|Peruvians", "PG PNG", "PH Philippine|Filipino|Filipinos", "PK Pakistani|Pakistanis", "PL Polish|Poles",
    "PR Puerto Rican|Puerto Ricans", "PS Palestine|Palestinian|Palestinians|Palestinian Territories", "PT Portuguese",
    "PY Paraguayan|Paraguayans", "QA Qatari|Qataris", "RO Romanian|Romanians", "RS Serbian|Serbians|Serb|Serbs",
    "RU Russian|Russians|Russian Federation", "RW Rwandan|Rwandans", "SA Saudi|Saudis|Saudi Arabian|Saudi Arabians",
    "SD Sudanese", "SE Swedish|Swede|Swedes", "SG Singaporean|Singaporeans", "SI Slovenian|Slovenians|Slovene|Slovenes",
    "SK Slovak|Slovaks|Slovakian|Slovakians", "SL Sierra Leonean|Sierra Leoneans", "SN Senegalese",
    "SO Somali|Somalis|Somalian|Somalians", "SS South Sudanese", "SV Salvadoran|Salvadorans", "SY Syrian|Syrians",
    "SZ Swaziland", "TD Chadian|Chadians", "TG Togolese", "TH Thai|Thais", "TJ Tajik|Tajiks", "TL East Timor",
    "TM Turkmen", "TN Tunisian|Tunisians", "TO Tongan|Tongans", "TR Türkiye|Turkish|Turk|Turks",
    "TT Trinidad|Trinidadian|Trinidadians", "TW Taiwanese", "TZ Tanzanian|Tanzanians", "UA Ukrainian|Ukrainians",
    "UG Ugandan|Ugandans", "US US|USA|United States of America|America|American|Americans", "UY Uruguayan|Uruguayans",
    "UZ Uzbek|Uzbeks", "VA Vatican City|Holy See", "VE Venezuelan|Venezuelans", "VN Vietnamese", "WS Samoan|Samoans",
    "XK Kosovar|Kosovars", "YE Yemeni|Yemenis", "ZA South African|South Africans", "ZM Zambian|Zambians",
    "ZW Zimbabwean|Zimbabweans", "AU.01 ACT", "AU.02 NSW", "AU.04 Qld.", "CA.01 Alta.|Albertan|Albertans", "CA.02 B.C.|British Columbian|British Columbians", "CA.03 Manitoban|Manitobans",
    "CA.05 Newfoundland", "CA.07 N.S.|Nova Scotian|Nova Scotians", "CA.04 N.B.", "CA.08 Ont.|Ontarian|Ontarians", "CA.09 P.E.I.", "CA.10 Que.|Quebecer|Quebecers|Quebecois", "CA.11 Sask.", "GB.ENG English",
    "GB.NIR Northern Irish", "GB.SCT Scottish|Scots", "GB.WLS Welsh", "PS.GZ Gaza|Gazan|Gazans", "US.AK AK|Alaskan|Alaskans",
    "US.AL Ala.|AL", "US.AR Ark.|AR", "US.AZ Ariz.|AZ", "US.CA Calif.|CA|Californian|Californians", "US.CO Colo.|CO",
    "US.CT Conn.|CT", "US.DC D.C.", "US.DE Del.|DE", "US.FL Fla.|FL|Floridian|Floridians", "US.GA Ga.",
    "US.HI HI|Hawaiian|Hawaiians", "US.IA IA|Iowan|Iowans", "US.ID ID", "US.IL Ill.|IL", "US.IN Ind.|IN",
    "US.KS Kan.|Kans.|KS", "US.KY Ky.", "US.LA La.", "US.MA Mass.|MA", "US.MD Md.", "US.ME ME", "US.MI Mich.|MI",
    "US.MN Minn.|MN|Minnesotan|Minnesotans", "US.MO Mo.", "US.MS Miss.|MS", "US.MT Mont.|MT", "US.NC N.C.",
    "US.ND N.D.", "US.NE Neb.|Nebr.|NE", "US.NH N.H.", "US.NJ N.J.", "US.NM N.M.", "US.NV Nev.|NV",
    "US.NY N.Y.|New York State", "US.OH OH|Ohioan|Ohioans", "US.OK Okla.|OK", "US.OR Ore.|OR", "US.PA Pa.|Penn.",
    "US.RI R.I.", "US.SC S.C.", "US.SD S.D.", "US.TN Tenn.|TN", "US.TX Tex.|TX|Texan|Texans", "US.UT UT",
    "US.VA Va.|Virginian|Virginians", "US.VT Vt.", "US.WA Wash.|WA|Washington State", "US.WI Wis.|Wisc.|WI",
    "US.WV W.Va.|WV", "US.WY Wyo.|WY",
};
/* clang-format on */

const char *ht_usual_place_names(uint64_t code) {
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        size_t length = strcspn(PLACES[i], " ");
        if (ht_hash_bytes(HT_HASH_START, PLACES[i], length) == code) {
            return PLACES[i] + length + 1;
        }
    }
    return "";
}
