/* Model-written texts; the people and firms in them are invented. Every default conversion runs one
 * of these lists, so each is held to about 650 WordPiece tokens. */
#include "base/checked.h"
#include "data/samples.h"

static const char flood[] =
    "Heavy rain closed the motorway between Porto and Braga on Wednesday, and more than 300 "
    "families spent the night in a sports hall. The mayor, Ines Carvelho, thanked the volunteers "
    "who brought blankets and hot meals, but she sharply criticised the government for delaying "
    "a new flood barrier. Insurers expect the damage to reach 45 million euros. Schools should "
    "reopen next week, provided that the river keeps falling.";

static const sample general[] = {
    {"A tender, funny and wonderfully acted story about two brothers who barely speak."},
    {"the director piles one tired cliche on another until nothing is left to care about ."},
    {"Great value!"},
    {"A man is slicing onions.", "Somebody is preparing vegetables in a kitchen."},
    {"Norvane Steel cut 1,200 jobs in Ohio, chief executive Paul Denholt told Reuters."},
    {"Why does my phone get so hot while it is charging?"},
    {"Die Lieferung kam viel zu spät."},
    {"how do vaccines work", "They train the immune system to recognise a virus early."},
    {"omg that ending lol, can't stop thinking about it 😭"},
    {"Call init() before opening the socket, or it returns -1."},
    {"Terrible hotel: dirty towels, thin walls and a manager who simply shrugged."},
    {"The museum is free on Sundays.", "Visitors always have to pay."},
    {flood},
    {"Un film magnifique, à voir absolument."},
    {"it 's a small movie , but a smart and deeply satisfying one ."},
    {"Is it safe to freeze cooked rice?", "Can leftover rice go in the freezer?"},
    {"DO NOT BUY THIS CHARGER!"},
    {"Kenya's Miriam Chelagot won the Berlin race in 2:19, ahead of two Ethiopian rivals."},
    {"今天的会议取消了。"},
    {"Inflation eased in April.", "Prices rose more slowly, the Bank of England said."},
    {"The enzyme breaks starch into sugars and works best at about 37 degrees."},
    {"remind me to call mum at five"},
    {"The camera is excellent in daylight, although the menus are slow and the strap feels cheap."},
    {"El hotel está cerca del mar.", "La playa queda lejos."},
    {"Who wrote the music for the opening ceremony in Athens?"},
    {"I waited forty minutes, nobody answered, and I still have no refund."},
    {"Поезд опоздал."},
    {"best soil for tomatoes", "The treaty was signed in 1648 after years of war."},
    {"Either party may end this agreement if the other fails to pay within 60 days."},
    {"no"},
    {"We loved every minute; the guide was knowledgeable, cheerful and great with our kids."},
    {"Children are playing football in the rain.", "The kids are outside."},
};

static const sample questions[] = {
    {"How many families slept in the hall?", flood},
    {"Who owns the cinema?", "The cinema belongs to Rosa Tindermere."},
    {"When did the canal open?",
     "Work on the canal began in 1794, but money ran short twice, and the first barge did not "
     "reach Manchester until 1811. Railways took most of its trade within thirty years."},
    {"what does the cache store",
     "to save time , the server keeps recent query results in a cache of 512 mb , which is "
     "cleared whenever a table changes ."},
    {"Wann beginnt das Konzert?", "Das Konzert im Park beginnt um acht Uhr."},
    {"Why do whales migrate?",
     "Humpback whales feed in cold polar seas during the summer. In winter they swim thousands of "
     "kilometres to the tropics, because their calves are born with little fat and need warm "
     "water. The adults hardly eat on the way."},
    {"What was the firm's profit?",
     "Norvane Steel reported a profit of $3.4 million on sales of $81 million, down 6% from a "
     "year earlier. Its shares closed lower in New York."},
    {"¿Quién cocina hoy?", "Hoy cocina mi abuelo."},
    {"Which team did Stellan Borvik join?",
     "Stellan Borvik (born 4 May 1988) is a Swedish goalkeeper. After six seasons in Gothenburg he "
     "joined Celtic, where he won two league titles before a knee injury ended his career."},
    {"What is the melting point of tin?",
     "Bronze is an alloy that consists mostly of copper. It was used for tools, bells and statues "
     "long before iron became common."},
    {"What protects the seeds from frost?",
     "The seed bank lies 120 metres inside a mountain. Each sample is dried, sealed in three "
     "layers of foil and stored at -18 °C. Dr. Amal Zerouki, who manages the collection, tests a "
     "few packets every year (wheat, barley and lentils keep best) and replaces any that no longer "
     "sprout. Farmers in Morocco and Lebanon have already borrowed from it twice, after drought "
     "destroyed their own stocks."},
    {"会议几点开始？", "会议下午三点开始。"},
    {"How can I get my money back?",
     "Not happy? No problem! Send the item back within 14 days, in its original box, and we'll "
     "refund your card. Sale goods can't be returned."},
};

sample_list samples_calibration(void)
{
    return (sample_list){general, COUNT_OF(general)};
}

sample_list samples_calibration_questions(void)
{
    return (sample_list){questions, COUNT_OF(questions)};
}
