/* Model-written texts; the people in them are invented. Verification takes time for every token,
 * so all but three in each list are short. */
#include "data/samples.h"

#include "base/checked.h"

/* About 60, 100 and 200 words. */

static const char bakery[] =
    "When Marta Ilvesaro opened her bakery in Lisbon in 2014, she owned one oven and a borrowed "
    "bicycle. Today the shop employs 23 people and delivers to hotels as far away as Sintra. I "
    "have eaten there almost every morning since spring, and the bread is still the best I know: "
    "dark, crisp and wonderfully fragrant, even on a rainy Monday.";

static const char journey[] =
    "Our trip from Vienna to Hamburg was miserable from the start. The night train left two hours "
    "late, the heating in our carriage was broken, and nobody could tell us why. Near Nuremberg "
    "we stopped in a field until dawn because a tree had fallen across the line. The conductor, "
    "Tobias Wrenfeld, apologised and handed out water, but the dining car had already run out of "
    "food. We missed the ferry to Heligoland and paid 140 euros for a noisy room by the harbour. "
    "Six weeks later, Nordlicht Rail has still not answered my letter. I will never book with "
    "them again.";

static const char glacier[] =
    "In the summer of 2019, a team from the University of Bergen sailed to Greenland to learn how "
    "quickly a remote glacier was retreating. The expedition was led by Ingrid Halvorstad, a "
    "geologist who had spent ten winters in Svalbard, and was paid for by the Tern Foundation in "
    "Oslo. Fog kept the ship outside the fjord for nine days. Once ashore, the researchers "
    "drilled fourteen holes through the ice and lowered a string of thermometers into each one. "
    "They had expected the base of the glacier to be frozen to the rock. Instead they found a "
    "shallow lake, fed by meltwater that poured down through cracks on warm afternoons. The water "
    "lifted the ice slightly and let it slide towards the sea almost twice as fast as older maps "
    "suggested.\n\nNot everything went well. A curious fox chewed through the main cable, and the "
    "engineer, Kwame Adjeiwood, had to repair it with parts from a coffee machine. Two sensors "
    "were never recovered. Even so, the measurements were published the following year and are "
    "now used by forecasters in Denmark, Canada and Japan. Halvorstad hopes to return with a "
    "small submarine, which is being built in Aberdeen, to map the lake from below.";

static const sample general[] = {
    {"A warm, clever film that left the whole audience smiling."},
    {"The plot is dull and the jokes are even worse."},
    {"Please set an alarm for 6:45 tomorrow morning."},
    {"The shop closes at nine.", "The store shuts at 9 pm."},
    {"Das Essen war ausgezeichnet und günstig."},
    {"Best headphones I've ever owned, and the battery lasts forever!"},
    {"My order arrived late, scratched and missing two screws."},
    {"How do I change the PIN on my debit card?"},
    {"Water expands by about 9% when it freezes."},
    {"Ce roman est terriblement ennuyeux."},
    {"absolutely loved the concert last night 😍"},
    {"WORST CUSTOMER SERVICE EVER. NEVER AGAIN!!!"},
    {"A girl is playing the violin on stage.", "Someone is making music."},
    {"Translate this paragraph into Italian and email it to me."},
    {"¿Dónde está la estación de tren?"},
    {"The nurses were kind, patient and thoroughly professional."},
    {"This update is a disaster; the app crashes constantly."},
    {"Shares fell 3.2% after the bank cut its forecast."},
    {"The cat is asleep indoors.", "The cat is chasing birds in the garden."},
    {"这家餐厅非常好吃。"},
    {bakery},
    {"What a gorgeous view, and such a comfortable bed."},
    {"The soup was cold, greasy and far too salty."},
    {"will it rain this weekend or not"},
    {"why do leaves turn yellow", "Leaves lose their green pigment as the days shorten."},
    {"この映画はつまらなかった。"},
    {"Her second album is bold, moving and beautifully produced."},
    {"I wouldn't recommend this course to anyone."},
    {"Add eggs, rice & olive oil to my shopping list."},
    {"The home side equalised in the 88th minute."},
    {"Отличная книга, всем советую!"},
    {"Setup took five minutes and everything worked perfectly."},
    {"ugh, another boring meeting that wasted my whole afternoon"},
    {"How can I learn to swim?", "What is a good way to start swimming?"},
    {"Error 404: the page /account/settings was not found."},
    {"الخدمة سيئة جدا."},
    {"“Delightful” hardly does this charming little café justice."},
    {"Flimsy, overpriced junk — it broke within a week."},
    {"Take one tablet twice a day (with food)."},
    {"Nobody passed the exam.", "Every student got top marks."},
    {"आज मौसम बहुत अच्छा है।"},
    {journey},
    {"I'm so proud of my sister for finishing her first marathon."},
    {"The sequel feels lazy, bloated and painfully predictable."},
    {"Could you move Thursday's call to 2 p.m.?"},
    {"boiling time for eggs", "A soft egg needs about six minutes in the pan."},
    {"Un servicio rápido y muy amable."},
    {"An inventive puzzle game that never stops being fun."},
    {"Our room smelled of smoke and the staff were rude."},
    {"The committee will vote on the housing bill in March."},
    {"Two men are repairing a roof.", "People are working on a building."},
    {"Der Akku ist leider schon kaputt."},
    {"Thanks a lot, your advice really saved the day!"},
    {"I am furious that they charged me $59.99 twice."},
    {"Play some quiet jazz in the kitchen."},
    {"how tall do giraffes grow", "Copper is widely used in electrical wiring."},
    {"The telescope detected methane on a distant planet."},
    {"Merci pour cette merveilleuse soirée !"},
    {"Superb acting makes this quiet drama a real joy."},
    {"A clumsy, confusing book with nothing new to say."},
    {"Il pleut depuis ce matin.", "Il fait beau."},
    {"Where is parcel #48213? It was due on 12/03."},
    {"Tenants must give thirty days' notice in writing."},
    {glacier},
};

static const sample entities[] = {
    {"Nadia Brellmont joined Siemens in Munich last October."},
    {"The United Nations opened a new office in Nairobi."},
    {"Dr. Owen Tarrowby teaches chemistry at Oxford University."},
    {"Flights from Chicago to Mexico City resume on Friday."},
    {"Jonas Ehrenwalt wohnt in Köln."},
    {"Toyota and Panasonic both have factories in Japan."},
    {"my name is felix orrindale and i live in toronto"},
    {"Priya Venkatal moved to Dublin.", "She now works for Google in Ireland."},
    {"The Danube flows through Austria, Hungary and Serbia."},
    {"Camille Vaudrenne travaille chez Renault."},
    {"Coach Luis Ferrandel praised Valencia after the 2-1 win."},
    {"NASA tested the new engine in Mississippi."},
    {"Send the contract to Hana Morisato at Bluefern Ltd."},
    {"We hiked from Chamonix to Zermatt in twelve days."},
    {"Lucía Montarejo nació en Sevilla."},
    {"BREAKING: STORM CLOSES PORTS IN FLORIDA AND CUBA"},
    {"Amara Okonjale, 34, founded Kestrel Robotics in Lagos."},
    {"The European Central Bank is based in Frankfurt."},
    {"Sean O'Darragan sold his farm near Galway."},
    {"林晓岚在上海工作。"},
    {bakery},
    {"Just landed in Rio de Janeiro with Bia Tavarel ✈️"},
    {"The Red Cross sent 400 tents to northern Pakistan."},
    {"Who runs Harlow Mills?", "Edith Cranmoor has led the Leeds firm since 2008."},
    {"Microsoft's engineers met a Korean delegation in Seattle."},
    {"森川ハルは京都に住んでいます。"},
    {"Judge Helen Marrowgate adjourned the hearing in Boston."},
    {"Mount Kilimanjaro rises above the plains of Tanzania."},
    {"Anne-Sophie de Varlenne conducts the Geneva Youth Orchestra."},
    {"Airbus delivered three jets to Singapore Airlines."},
    {"Олег Ветлугов живёт в Казани."},
    {"The Louvre lent two paintings to a museum in Madrid."},
    {"Prof. J. K. Aldervane (MIT) will chair the panel."},
    {"Is the ferry from Helsinki to Tallinn running today?"},
    {"Yusuf Karadenli and Mei Lanshu married in Istanbul."},
    {"تعمل ليلى في القاهرة."},
    {"Oakhollow Bank paid $2.5 billion for its Swiss rival."},
    {"Grace Pemberlow reported from Sydney for the BBC."},
    {"The French team trains in Lyon.", "Their captain, Remy Castagnol, is in Paris."},
    {"Wildfires spread across British Columbia and Alberta."},
    {"रवि दिल्ली में रहता है।"},
    {journey},
    {"Mayor Tomasz Wielgorn welcomed visitors to Kraków."},
    {"Deliver it to 18 Baker Street, London, before noon."},
    {"The World Health Organization praised clinics in Vietnam."},
    {"Elena Rossavia won silver at the Winter Olympics."},
    {"Die Lufthansa fliegt täglich nach Zürich."},
    {"ask derek at ikea whether the stockholm store is open"},
    {"Captain Noor Haddawi steered the tanker through the Suez Canal."},
    {"Samsung, Intel and IBM sent speakers to Las Vegas."},
    {"“We are staying in Texas,” said Wade Hollinbrook."},
    {"Le musée de Marseille ferme lundi."},
    {"The Brazilian novelist Caio Drummel lives in Berlin."},
    {"Greenpeace volunteers cleaned beaches along the Baltic Sea."},
    {"Where is Ivo Brankovel?", "He left Zagreb for New Zealand in May."},
    {"Senator Ruth Ellingmoor visited a Ford plant in Michigan."},
    {"Iberia abre una ruta a Bogotá."},
    {"St. Mary's Hospital hired Aisha Rahmanel as chief surgeon."},
    {"Trade between India and South Africa grew by 7%."},
    {"Björn Lindqvarn left Volvo after twenty years."},
    {"The kettle is on the shelf beside the window."},
    {"Marisol Quintavel studies Spanish history at Yale."},
    {"Thornwick & Sons ships tea from Sri Lanka to Rotterdam."},
    {glacier},
};

static const sample questions[] = {
    {"Where does Nadia work?",
     "Nadia Brellmont works at a hospital in Munich and cycles there every day."},
    {"When does the museum open?",
     "The museum opens at 10 am and stays open until the early evening."},
    {"How many legs do spiders have?",
     "Spiders have eight legs, which sets them apart from insects such as ants."},
    {"Who painted the mural?",
     "The mural behind the station was painted by Owen Tarrowby over one summer."},
    {"Wo wohnt Jonas?", "Jonas wohnt seit drei Jahren in Köln."},
    {"What do pandas eat?",
     "Giant pandas eat bamboo and spend most of their waking hours chewing it."},
    {"Why was the match cancelled?",
     "The match was cancelled because of heavy snow, and fans got a refund."},
    {"How much is a ticket?", "A ticket costs $12.50 and can be bought online or from the driver."},
    {"what colour is the door", "the house has a green door, two small windows and a flat roof"},
    {"Quand part le train ?", "Le train pour Lyon part à midi."},
    {"Which planet is the largest?",
     "Jupiter is the largest planet, while Mercury is the closest to the Sun."},
    {"Who won the race?",
     "Priya Venkatal won the race, finishing just ahead of her training partner."},
    {"What is the bridge made of?",
     "The old bridge is made of granite and has survived three major floods."},
    {"How long is the warranty?",
     "Every laptop comes with a two-year warranty that covers parts and labour."},
    {"¿Qué vende Lucía?", "Lucía vende flores en el mercado."},
    {"When was the school founded?",
     "The school was founded in 1923 and moved to its present site later."},
    {"Where are the keys?", "I left the keys under the flowerpot, so let yourself in 🙂"},
    {"What does the liver produce?",
     "The liver produces bile, which helps the body to digest fatty food."},
    {"WHICH GATE IS BOARDING?",
     "ATTENTION: THE FLIGHT TO OSLO IS NOW BOARDING AT GATE 14, THANK YOU."},
    {"他住在哪里？", "他和家人住在上海。"},
    {"How many people does the shop employ?", bakery},
    {"What instrument does Hana play?",
     "Hana plays the cello in a quartet that rehearses on Sunday afternoons."},
    {"How hot should the oven be?",
     "Heat the oven to 180 °C, then bake the cake for forty minutes."},
    {"Who signed the lease?", "The lease was signed by Edith Cranmoor after a long week of talks."},
    {"What caused the outage?",
     "Engineers said that a faulty router caused the outage on Tuesday night."},
    {"猫はどこですか。", "猫は台所にいます。"},
    {"What is the dog's name?",
     "Our neighbours have adopted a dog named Biscuit, who barks at bicycles."},
    {"How much did sales rise?",
     "Sales rose by 8% last quarter, although profits stayed almost exactly flat."},
    {"Which river runs through Budapest?",
     "The Danube runs through Budapest and divides the city into two halves."},
    {"When is the deadline?",
     "Applications must arrive by 31 March; late entries will not be read."},
    {"Кто написал письмо?", "Письмо написал Олег вчера."},
    {"What language is the tool written in?",
     "The tool is written in Rust and runs on most modern computers."},
    {"Where do the terns nest?", "Each spring the terns nest on a rocky island, far from foxes."},
    {"How old is Felix?", "Felix Orrindale is 72 and still swims in the lake every morning."},
    {"What did Amara order?",
     "Amara ordered mushroom soup, while her brother asked only for a coffee."},
    {"أين الكتاب؟", "الكتاب على الطاولة."},
    {"Which gas do plants absorb?",
     "Plants absorb carbon dioxide from the air and release oxygen in return."},
    {"How deep is the well?", "The village well is 35 metres deep and has never run dry."},
    {"Who coaches the team?",
     "The team, coached by Luis Ferrandel, has not lost a game since August."},
    {"What's the novel called?",
     "Her first novel, “The Salt Orchard”, follows three sisters through a drought."},
    {"रवि कहाँ रहता है?", "रवि दिल्ली में रहता है।"},
    {"Who was the conductor?", journey},
    {"How often do buses run?",
     "Buses run every twenty minutes from the harbour to the town centre."},
    {"What powers the lighthouse?",
     "The lighthouse is now powered by solar panels and needs no keeper."},
    {"Which floor is the clinic on?",
     "The clinic is on the third floor (take the lift by the entrance)."},
    {"Why did Sean sell the farm?", "Sean sold the farm to pay his debts and moved into town."},
    {"Was trinkt Anna?", "Anna trinkt morgens immer grünen Tee."},
    {"What is the capital of Peru?",
     "Lima, the capital of Peru, lies on the dry Pacific coast of the country."},
    {"Who repaired the clock?",
     "After decades of silence, the tower clock was repaired by a retired dentist."},
    {"How many votes were cast?",
     "In total, 4,218 votes were cast before the polls closed at dusk."},
    {"What was stolen?", "Thieves stole a silver trophy from the club but left the cash behind."},
    {"Qui a gagné ?", "Camille a gagné le concours de piano."},
    {"Which day is the market held?",
     "The market is held on Saturday in the square beside the church."},
    {"What does Yusuf teach?",
     "Yusuf Karadenli teaches geography and runs the chess club after school hours."},
    {"Where was the coin found?", "A Roman coin was found in a potato field by two children."},
    {"How fast can the ferry go?", "The new ferry can reach 28 knots when the sea is calm."},
    {"¿Cuándo abre la tienda?", "La tienda abre a las nueve."},
    {"What is Grace allergic to?",
     "Grace is allergic to peanuts, so please check every label with care."},
    {"Which company bought the mill?",
     "The mill was bought by Bluefern Ltd. and turned into forty flats."},
    {"what was the final score", "it ended 3-1 after a late goal sent the home crowd wild!"},
    {"How long did the voyage take?",
     "The voyage took eleven weeks, far longer than the crew had planned."},
    {"What do bees collect?", "Bees collect nectar from flowers and carry it back to the hive."},
    {"Which metal is liquid at room temperature?",
     "Unlike iron or copper, mercury is a liquid at ordinary room temperature."},
    {"Who led the expedition?", glacier},
};

sample_list samples_general(void)
{
    return (sample_list){general, COUNT_OF(general)};
}

sample_list samples_entities(void)
{
    return (sample_list){entities, COUNT_OF(entities)};
}

sample_list samples_questions(void)
{
    return (sample_list){questions, COUNT_OF(questions)};
}
