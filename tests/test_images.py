"""Decoding and preparing pictures, against Pillow. Equal means equal to the bit."""

import itertools
import json
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

from pictures import PNG_CHANNELS, chunk, exif, noise, opened, planes, png, png_header, saved

BYTES = {"do_rescale": False, "do_normalize": False}
UNTOUCHED = {"do_resize": False, **BYTES}
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
CLIP = {
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}


class RefusalError(Exception):
    pass


@pytest.fixture(scope="module")
def prepare(onnxpress, tmp_path_factory):
    """prepare(content, preprocessor) gives [channels, height, width], through unit/dump_image.c."""
    program = onnxpress.path.parent / "tests/unit/dump_image"
    if not program.is_file():
        pytest.skip(f"{program} is missing: `make test` builds it")
    path = tmp_path_factory.mktemp("pictures") / "picture.jpg"  # whatever it holds
    pipe = subprocess.PIPE
    process = subprocess.Popen([program], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)

    def ask(content, preprocessor=UNTOUCHED, model_type="vit", **request):
        if content is not None:
            path.unlink(missing_ok=True)  # Overwriting makes some file systems wait for the disk.
            path.write_bytes(content)
            request["path"] = str(path)
        request |= {"preprocessor": preprocessor, "model_type": model_type}
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        line = process.stdout.readline().decode()
        if line.startswith("error: "):
            raise RefusalError(line)
        assert line[:1].isdigit(), line + process.communicate()[0].decode(errors="replace")
        channels, height, width = map(int, line.split())
        floats = np.frombuffer(process.stdout.read(4 * channels * height * width), np.float32)
        return floats.reshape(channels, height, width)

    yield ask
    # The libraries printed nothing, and sanitizers found no leak.
    assert process.communicate()[0] == b""
    assert process.returncode == 0


def assert_same(got, expected, case=""):
    assert np.array_equal(got, expected), case


def assert_decodes(prepare, content, case=""):
    assert_same(prepare(content), planes(opened(content)), case)
    assert_same(prepare(content, channels=1), planes(opened(content, "L")), case)


def test_every_kind_of_jpeg(prepare):
    for case in itertools.product(["L", "RGB", "CMYK"], [False, True], [0, 1, 2]):
        mode, progressive, subsampling = case
        content = saved(
            noise(37, 21, mode), "JPEG", progressive=progressive, subsampling=subsampling
        )
        assert_decodes(prepare, content, case)
        if mode == "CMYK":  # The last byte of Adobe's segment makes it YCCK.
            at = content.index(b"Adobe") + 11
            assert_decodes(prepare, content[:at] + b"\2" + content[at + 1 :], case)
    assert_decodes(prepare, saved(noise(37, 21), "JPEG", keep_rgb=True))
    assert_decodes(prepare, saved(noise(37, 21), "JPEG", restart_marker_blocks=2))
    assert_decodes(prepare, saved(noise(37, 21), "MPO", save_all=True, append_images=[noise(9, 9)]))


def test_quirks_of_cameras_are_no_errors(prepare):
    content = saved(noise(37, 21), "JPEG")
    assert_decodes(prepare, content + b"a video after the picture")
    assert_decodes(prepare, content.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1))
    assert_decodes(prepare, content.replace(b"JFIF\0\1", b"JFIF\0\2", 1))


@pytest.mark.filterwarnings("ignore:Palette images with Transparency")
def test_every_kind_of_png(prepare):
    random = np.random.default_rng(0)
    depths = {0: [1, 2, 4, 8], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}
    kinds = [(kind, depth) for kind in depths for depth in depths[kind]]
    for case in itertools.product(kinds, [False, True], [False, True]):
        (kind, depth), interlaced, extras = case
        before = chunk(b"gAMA", struct.pack(">I", 100000)) if extras else b""
        if kind == 3:
            before += chunk(b"PLTE", random.bytes(3 << depth))
        if extras and kind in (0, 2, 3):
            before += chunk(b"tRNS", b"\0\1" * PNG_CHANNELS[kind])
        samples = random.integers(1 << depth, size=(11, 13, PNG_CHANNELS[kind]))
        assert_decodes(prepare, png(samples, depth, kind, interlaced, before), case)


def test_sixteen_bit_grey_keeps_its_high_byte(prepare):
    """Pillow clips it to white, but reads the same picture with an alpha channel rightly."""
    samples = np.random.default_rng(0).integers(1 << 16, size=(11, 13, 2))
    assert_same(prepare(png(samples[..., :1], 16, 0)), planes(opened(png(samples, 16, 4))))


def turned_files(orientation):
    image = noise(12, 7)
    samples = np.asarray(image)
    for order, kind in itertools.product("<>", "HI"):
        yield saved(image, "JPEG", exif=b"Exif\0\0" + exif(orientation, order, kind))
    block = exif(orientation)
    yield png(samples, before=chunk(b"eXIf", block))
    yield png(samples, after=chunk(b"eXIf", block))
    digits = (b"Exif\0\0" + block).hex()
    text = f"\nexif\n{len(digits) // 2:8}\n{digits[:72]}\n{digits[72:]}\n".encode()
    yield png(samples, after=chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(text)))
    element = f"<tiff:Orientation>{orientation}</tiff:Orientation>".encode()
    yield png(samples, before=chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + element))
    yield saved(image, "JPEG", xmp=f'<a tiff:Orientation="{orientation}"/>'.encode())
    yield saved(image, "JPEG", xmp=b'<a tiff:Orientation="6"/>', exif=b"Exif\0\0" + block)


def test_pictures_are_turned_upright(prepare):
    for orientation in range(10):
        for index, content in enumerate(turned_files(orientation)):
            assert_decodes(prepare, content, (orientation, index))
        expected = planes(opened(content).resize((5, 9), Image.BICUBIC))
        assert_same(prepare(content, {"size": [9, 5], "resample": 3, **BYTES}), expected)


def test_damaged_exif_says_nothing(prepare):
    image, block = noise(12, 7), exif(6)
    expected = planes(opened(saved(image, "JPEG")))
    cut = [block[:size] for size in range(len(block) - 4)]
    for damaged in [*cut, block[:4] + b"\xff" * 4 + block[8:]]:
        assert_same(prepare(saved(image, "JPEG", exif=b"Exif\0\0" + damaged)), expected, damaged)


@pytest.mark.every_case
@pytest.mark.parametrize("resample", range(6))
def test_resizing(prepare, resample):
    random = np.random.default_rng(resample)
    cases = [(1, 1, 5, 4), (40, 30, 1, 1), (40, 30, 40, 7), (40, 30, 7, 30), (48, 36, 32, 24)]
    cases += [(16, 12, 24, 18), (900, 3, 20, 20), (3, 900, 20, 20), (5, 900, 2, 20)]
    cases += [(20, 30, 10, 10), (20, 31, 10, 10)]  # Between them, the axes change their order.
    for case in cases + random.integers(1, 90, (30, 4)).tolist():
        image = noise(*case[:2])
        settings = {"size": {"width": case[2], "height": case[3]}, "resample": resample, **BYTES}
        got = prepare(saved(image, "PNG", compress_level=0), settings)
        assert_same(got, planes(image.resize(case[2:], resample)), case)


def normalized(image, image_mean=0.5, image_std=0.5, rescale_factor=1 / 255):
    scaled = (planes(image).astype(np.float64) * rescale_factor).astype(np.float32)
    mean, deviation = (np.float32(item).reshape(-1, 1, 1) for item in (image_mean, image_std))
    return (scaled - mean) / deviation


# For a picture 61 wide and 40 high: the model's type, its settings, the size and the filter of the
# resize, the crop's box, and the statistics.
PROCESSORS = [
    ("vit", None, (224, 224), 2, None, {}),
    ("vit", {"size": 24, "do_center_crop": True, "crop_size": 9}, (24, 24), 2, None, {}),
    ("resnet", None, (384, 384), 2, None, {}),
    ("resnet", {"size": 28, "resample": 3, **IMAGENET}, (48, 32), 3, (10, 2, 38, 30), IMAGENET),
    ("resnet", {"size": {"shortest_edge": 20}, "crop_pct": 0.9}, (33, 22), 2, (6, 1, 26, 21), {}),
    ("resnet", {"size": 20, "do_resize": False}, (61, 40), 2, None, {}),
    ("dinov2", None, (341, 224), 3, (58, 0, 282, 224), CLIP),
    ("dinov2", {"size": 32, "crop_size": 27}, (48, 32), 3, (10, 2, 37, 29), CLIP),
    ("dinov2", {"size": 32, "do_center_crop": False}, (48, 32), 3, None, CLIP),
    ("dinov2", {"size": 32, "do_center_crop": None}, (48, 32), 3, None, CLIP),
    ("dinov2", {"size": [9, 20], "crop_size": [12, 25]}, (20, 9), 3, (-3, -2, 22, 10), CLIP),
    ("dinov2", {"do_resize": False, "crop_size": 43}, (61, 40), 3, (9, -2, 52, 41), CLIP),
    ("deit", {"size": 32, "crop_size": 28}, (32, 32), 3, (2, 2, 30, 30), {}),
    ("vit", {"size": 8, "rescale_factor": 0.1}, (8, 8), 2, None, {"rescale_factor": 0.1}),
    ("vit", {"size": 8, "image_mean": 0.25}, (8, 8), 2, None, {"image_mean": 0.25}),
]


def test_processors(prepare):
    image = noise(61, 40)
    content = saved(image, "PNG")
    for model_type, settings, size, resample, box, statistics in PROCESSORS:
        expected = normalized(image.resize(size, resample).crop(box), **statistics)
        assert_same(prepare(content, settings, model_type), expected, (model_type, settings))


def test_a_named_processor_wins_over_the_model_type(prepare):
    content = saved(noise(40, 61), "PNG")
    for name, model_type in {"ViT": "vit", "Bit": "dinov2", "ConvNext": "resnet"}.items():
        expected = prepare(content, {"size": 16}, model_type)
        for naming in [
            {"image_processor_type": name + "ImageProcessor", "feature_extractor_type": "Other"},
            {"image_processor_type": name + "ImageProcessorFast", "do_rescale": None},
            {"feature_extractor_type": name + "FeatureExtractor"},
        ]:
            assert_same(prepare(content, {"size": 16, **naming}, "deit"), expected, naming)


def test_a_model_of_one_channel(prepare):
    image = noise(61, 40)
    grey = image.convert("L").resize((9, 9), Image.BILINEAR)
    for statistics in [{}, {"image_mean": [0.1], "image_std": [0.3]}]:
        got = prepare(saved(image, "PNG"), {"size": 9, **statistics}, channels=1)
        assert_same(got, normalized(grey, **statistics))


def test_settings_are_refused_by_name(prepare):
    fast = {"image_processor_type": "ViTImageProcessorFast"}
    for settings, request, message in [
        ({"image_processor_type": "CLIPImageProcessor"}, {}, "type is CLIPImageProcessor, which"),
        ({"size": {"shortest_edge": 9}}, {}, "size should give a height and a width"),
        ({"size": [9, 9]}, {"model_type": "resnet"}, "size should give a shortest_edge"),
        ({"size": {"shortest_edge": 9, "longest_edge": 20}}, {}, "size.longest_edge is not"),
        ({"size": {"height": 9}}, {}, "width"),
        ({"size": [9]}, {}, "size should hold a height and a width"),
        ({"size": 0}, {}, "size should be between 1 and 8192"),
        ({"size": "224"}, {}, "size should be"),
        ({"crop_size": 10**9}, {"model_type": "dinov2"}, "crop_size should be between"),
        ({"size": 9, "crop_pct": 0}, {"model_type": "resnet"}, "crop_pct should be"),
        ({"resample": 6}, {}, "resample should be one of Pillow's filters"),
        ({"image_std": 0}, {}, "image_std not 0"),
        ({"image_mean": [0.5]}, {}, "image_mean .* num_channels is 3"),
        (IMAGENET, {"channels": 1}, "image_mean .* num_channels is 1"),
        ({}, {"channels": 1, "model_type": "dinov2"}, "must give image_mean"),
        ({}, {"channels": 4}, "num_channels is 4"),
        ({**fast, "do_pad": True}, {}, "do_pad is not supported"),
        ({**fast, "do_center_crop": True}, {}, "do_center_crop is not supported"),
    ]:
        with pytest.raises(RefusalError, match=message):
            prepare(None, settings, **request)


def assert_refused(prepare, content, message, *settings):
    with pytest.raises(RefusalError, match=r"picture\.jpg " + message):
        prepare(content, *settings)


def test_other_formats_are_named(prepare):
    for kind in ["WebP", "GIF", "BMP", "TIFF", "PPM"]:
        assert_refused(prepare, saved(noise(9, 9), kind), f"is a {kind} .*Convert it")
    assert_refused(prepare, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "is a HEIC .*Convert it")
    assert_refused(prepare, b"<!DOCTYPE html><html>Not found", "is a web page")
    assert_refused(prepare, b"some text", "is not a picture")
    assert_refused(prepare, b"", "is empty")


def small_files():
    image = noise(24, 17)
    return [saved(image, "JPEG"), saved(image, "JPEG", progressive=True), saved(image, "PNG")]


def test_a_cut_file_is_never_a_picture(prepare):
    for content in small_files():
        for size in [*range(4, len(content) - 2, 13), len(content) - 3]:
            assert_refused(prepare, content[:size], "is cut short")
    baseline = small_files()[0]
    assert_refused(prepare, baseline[:-100] + b"\xff\xd9", "is a damaged JPEG")
    assert_refused(prepare, baseline.replace(b"\xff\xc0", b"\xff\xc5"), "is a kind of JPEG")
    rows = chunk(b"IDAT", zlib.compress(bytes(28 * 4)))
    assert_refused(prepare, png_header(9, 9) + rows + chunk(b"IEND"), "is a damaged PNG")


def test_a_damaged_file_is_refused_or_read(prepare):
    random = np.random.default_rng(0)
    refusals = []
    for content in small_files() * 60:
        damaged = bytearray(content)
        damaged[random.integers(len(content))] ^= 1 << random.integers(8)
        try:
            assert prepare(bytes(damaged), {"size": 4}).shape == (3, 4, 4)
        except RefusalError as refusal:
            refusals.append(str(refusal))
    assert len(refusals) >= 60  # PNG has checksums.
    assert all("picture.jpg" in refusal for refusal in refusals)


def test_limits(prepare):
    jpeg = saved(noise(24, 17), "JPEG")
    huge = jpeg.replace(struct.pack(">HH", 17, 24), struct.pack(">HH", 10000, 18001), 1)
    assert_refused(prepare, huge, "has 18001 x 10000 pixels, past the limit of 180 million")
    for side in [65536, 2**31 - 1]:
        assert_refused(prepare, png_header(side, 1) + chunk(b"IDAT"), f"has {side} x 1 pixels")
    strip = saved(noise(300, 1), "PNG")
    assert_refused(prepare, strip, "has 300 x 1 pixels .* at 67200 x 224", {}, "dinov2")
    uncropped = {"size": 32, "do_center_crop": False}
    assert_refused(prepare, strip, "has 300 x 1 pixels .* at 9600 x 32", uncropped, "dinov2")


def test_synthetic_pictures_depend_on_the_seed_alone(prepare):
    for model_type, settings, *_ in PROCESSORS:
        small = {"size": 16, **(settings or {})}
        first, again, other = (prepare(None, small, model_type, seed=seed) for seed in (1, 1, 2))
        assert_same(first, again)
        assert not np.array_equal(first, other)
    assert prepare(None, {"size": 1}, channels=1).shape == (1, 1, 1)


def test_synthetic_pictures_have_the_statistics_of_photos(prepare):
    side = 96
    batch = np.stack([prepare(None, {"size": side, **BYTES}, seed=seed) for seed in range(32)])
    light = batch.mean(axis=1) / 255
    means, contrasts = light.mean(axis=(1, 2)), light.std(axis=(1, 2))
    assert 0.35 < means.mean() < 0.55
    assert 0.15 < contrasts.mean() < 0.28
    assert means.std() > 0.08
    assert contrasts.std() > 0.03
    assert 0.6 < np.median([np.corrcoef(p[0].ravel(), p[2].ravel())[0, 1] for p in batch]) < 0.97
    # Amplitude falls about as 1/f.
    window = np.outer(np.hanning(side), np.hanning(side))
    amplitude = abs(np.fft.fft2((light - means[:, None, None]) * window)).mean(axis=0)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side, 1 / side)] * 2))
    band = (frequency >= 3) & (frequency <= side / 4)
    assert -1.7 < np.polyfit(np.log(frequency[band]), np.log(amplitude[band]), 1)[0] < -1
    # Flat parts and sharp edges give gradients long tails. Noise has a kurtosis of 3.
    gradients = np.diff(light)
    assert (gradients**4).mean() / (gradients**2).mean() ** 2 > 10
