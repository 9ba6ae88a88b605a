"""Seeds for the readers of tokenizers and samples. Each target says how its input is laid out."""

import io
import json

import numpy as np
import soundfile
from tokenizers import AddedToken, Tokenizer, decoders, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import pictures
import test_tokenize as stages
import test_tokenize_unigram as spm
from tokenizer_checks import SPECIALS, lines


def saved(save, *args, **options):
    stream = io.BytesIO()
    save(stream, *args, **options)
    return stream.getvalue()


def compact(content):
    if isinstance(content, str):
        return content.encode()
    return json.dumps(content, separators=(",", ":"), ensure_ascii=False).encode()


def arrays(_scratch):
    table = np.arange(6).reshape(2, 3)
    for array in (table, np.asfortranarray(table, ">f4"), table > 2, np.float16(1)):
        yield saved(np.save, array)
    for save in (np.savez, np.savez_compressed):
        yield saved(save, ids=table, words=np.array(["a"]))


def character_maps(_scratch):
    for replacements in ({"a": "bc"}, {"\x01": "", "\t": " "}, {"e\u0301": "é"}, {"ﬁ": "fi"}):
        yield spm.charsmap(replacements)


def sentencepiece_models(_scratch):
    reserved = {"<unk>": spm.UNKNOWN, "<s>": spm.CONTROL, "</s>": spm.CONTROL}
    reserved["<user>"] = spm.USER_DEFINED
    for tokenizer_class in range(4):
        model = spm.model_file(reserved, spm.scored(spm.WORDS), {"a": "bc"})
        yield bytes([tokenizer_class]) + model


PIECES = [*SPECIALS, "a", "aa", "##a", "Ġ", "Ġa", "▁", "the", "é", "<0x65>", "<0x0A>"]
IDS = {piece: index for index, piece in enumerate(PIECES)}
MERGES = [("a", "a"), ("Ġ", "a")]
DECODERS = [
    decoders.WordPiece(),
    decoders.ByteLevel(),
    decoders.Metaspace(),
    decoders.BPEDecoder(),
    decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1, 1),
        ]
    ),
]


def small_tokenizers():
    """Every kind of stage that the tests compare with the package, around small vocabularies."""
    subwords = [
        models.WordPiece(IDS, unk_token="[UNK]"),
        models.BPE(IDS, MERGES, unk_token="[UNK]", byte_fallback=True, end_of_word_suffix=""),
        models.Unigram(spm.scored(PIECES), 1, True),
        models.BPE(IDS, MERGES),
    ]
    normalizers = [*stages.NORMALIZERS.values(), norm.Precompiled(spm.charsmap({"a": "bc"}))]
    processors = list(stages.POST_PROCESSORS.values())
    for i, splitter in enumerate(stages.PRE_TOKENIZERS.values()):
        tokenizer = Tokenizer(subwords[i % len(subwords)])
        # In sequences, where the fuzzer can add more.
        tokenizer.normalizer = norm.Sequence([normalizers[i % len(normalizers)] or norm.Nmt()])
        tokenizer.pre_tokenizer = pre.Sequence([splitter] if splitter else [])
        tokenizer.post_processor = processors[i % len(processors)]
        tokenizer.decoder = DECODERS[i % len(DECODERS)]
        tokenizer.add_tokens([AddedToken("[MASK]", lstrip=i % 2 == 0, rstrip=i % 5 == 0)])
        yield tokenizer


def parts(**contents):
    return b"\0".join(letter.encode() + compact(part) for letter, part in contents.items())


def tokenizer_files(_scratch):
    for tokenizer in small_tokenizers():
        yield parts(t=tokenizer.to_str(), x="the aa é")
    listed = {"added_tokens_decoder": {"20": {"content": "new"}}, "truncation_side": "left"}
    yield parts(v=lines([*PIECES, ""]), c=listed)
    yield parts(v=lines(PIECES), c={"tokenizer_class": "MPNetTokenizer"}, a={"new": 20})
    for name in ("Roberta", "GPT2", "Deberta"):
        settings = {"tokenizer_class": f"{name}Tokenizer", "model_max_length": 9}
        specials = {"mask_token": {"content": "<mask>"}, "additional_special_tokens": ["new"]}
        yield parts(j=IDS, m=lines(map(" ".join, MERGES)), c=settings, s=specials)


TXT, CSV, TSV, JSON = range(4)
PLAIN, GOLD, FIRST, NUMBERED, NAMED, FILES, TRANSCRIPTS = range(7)
ANSWERED = {"question": "who", "answers": [{"text": "a"}], "is_impossible": False}
SAMPLE_FILES = [
    (TXT, PLAIN, "one\r\n\ntwo, three\n"),
    (TXT, FIRST, "a\tb\nc\td\ne\tf\n"),
    (CSV, GOLD, 'A title\n\nid,text,label\n1,"a ""b""\nc",0\n2,d,"[1, 2]"\n'),
    (CSV, GOLD, "sep=;\nsentence1;sentence2;score\na;b;3,5\n"),
    (CSV, GOLD, "tokens|tags\n['a', 'b']|['O', 'B-PER']\n"),
    (CSV, NUMBERED, "x,y,1\nz,w,0\n"),
    (TSV, NAMED, 'a\tb\tc\n"x" y\tz\t1\n'),
    (TXT, FILES, "a.wav\n a.wav \n"),
    (CSV, TRANSCRIPTS, "file,transcript\n.\\a.wav,a b\n"),
    (JSON, GOLD, '{"text": "a", "label": 1}\n{"text": "\\ud83d\\ude00", "label": "b"}\n'),
    (TXT, PLAIN, ["a", "b"]),
    (JSON, GOLD, [{"tokens": ["a", "b"], "ner_tags": [0, 1]}]),
    (JSON, GOLD, {"data": [{"paragraphs": [{"context": "a b", "qas": [ANSWERED]}]}]}),
    (JSON, GOLD, [{**ANSWERED, "context": "a"}]),
    (JSON, GOLD, {"text": {"0": "a"}, "label": {"0": True}}),
    (JSON, PLAIN, {"text": ["a", "b"], "text_pair": ["c", None]}),
    (JSON, GOLD, {"columns": ["text", "label"], "data": [["a", 0]]}),
    (JSON, PLAIN, {"rows": [{"row_idx": 0, "row": {"text": "a"}}]}),
    (JSON, NUMBERED, [["a", "b", 1]]),
]


def sample_files(_scratch):
    for extension, options, content in SAMPLE_FILES:
        yield bytes([extension, options]) + compact(content)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"):
        yield bytes([CSV, PLAIN]) + "text\ncafé 5 €\n".encode(encoding)


def media_file(kind, settings, content):
    return kind + compact(settings) + b"\0" + content


def recordings():
    tone = np.sin(np.arange(64)) / 2
    codecs = {"WAV": "FLOAT", "RF64": "PCM_16", "AIFF": "PCM_16", "FLAC": "PCM_16", "OGG": "OPUS"}
    for container, codec in {**codecs, "MP3": None}.items():
        content = saved(soundfile.write, tone, 8000, format=container, subtype=codec)
        yield media_file(b"a", {"sampling_rate": 8000 if codec else 16000}, content)
    stereo = saved(soundfile.write, tone.reshape(-1, 2), 11025, format="WAV")
    yield media_file(b"a", {}, b"ID3\3\0\0\0\0\0\1\0" + stereo)


def photos():
    turned = pictures.exif(6)
    as_text = b"Raw profile type exif\0\nexif\n38\n" + turned.hex().encode()
    samples = np.arange(24).reshape(2, 4, 3)
    contents = [
        pictures.saved(pictures.noise(9, 5), "JPEG", exif=b"Exif\0\0" + turned, optimize=True),
        pictures.saved(pictures.noise(3, 9, "CMYK"), "JPEG", xmp=b'tiff:Orientation="3"'),
        pictures.saved(pictures.noise(9, 9, "L"), "JPEG", progressive=True),
        pictures.png(samples, before=pictures.chunk(b"eXIf", pictures.exif(8, ">", "I"))),
        pictures.png(samples, 16, interlaced=True, after=pictures.chunk(b"tEXt", as_text)),
    ]
    settings = [
        {"size": {"height": 4, "width": 7}, "image_mean": [0.4, 0.5, 0.6]},
        {"image_processor_type": "ConvNextImageProcessor", "size": 6, "crop_pct": 0.8},
        {"image_processor_type": "DeiTImageProcessorFast", "size": 4, "crop_size": [6, 3]},
        {
            "feature_extractor_type": "BitFeatureExtractor",
            "size": {"shortest_edge": 3},
            "crop_size": 2,
        },
        {"size": 3, "image_std": 0.3, "rescale_factor": 0.1},
    ]
    for i, (content, stated) in enumerate(zip(contents, settings, strict=True)):
        yield media_file(b"g" if i == 4 else b"c", stated | {"resample": i}, content)


def media_files(_scratch):
    return [*recordings(), *photos()]


SEEDS = {
    "npy": arrays,
    "charsmap": character_maps,
    "sentencepiece": sentencepiece_models,
    "tokenizer": tokenizer_files,
    "samples": sample_files,
    "media": media_files,
}
