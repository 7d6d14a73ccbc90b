from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from edgewise.errors import InvalidInputError, LimitError
from edgewise.networks import load_image_tower, load_text_tower
from edgewise.networks.files import built_file, source_file
from edgewise.networks.siglip2 import SIGLIP2_BASE, image, text
from edgewise.networks.siglip2.image_graph import build_image_graph
from edgewise.networks.siglip2.text_graph import build_text_graph
from edgewise.networks.siglip2.weights import tower_weights
from tests.network import require_towers

HALVES = np.array([[0, 0, 0.5, 1], [0.5, 0, 0.5, 1]])
#: For the astronaut, the cat, the coffee and the rocket.
PHRASES = {
    "English": ["an astronaut", "a cat", "a cup of coffee", "a rocket"],
    "German": ["eine Astronautin", "eine Katze", "eine Tasse Kaffee", "eine Rakete"],
    "Chinese": ["宇航员", "一只猫", "一杯咖啡", "火箭"],
}


@pytest.fixture(scope="module")
def see():
    require_towers()
    return load_image_tower()


@pytest.fixture(scope="module")
def read():
    require_towers()
    return load_text_tower()


@pytest.fixture(scope="module")
def seen(see, photos):
    return np.array([see(rgb).whole for rgb in photos.values()])


@pytest.fixture(scope="module")
def see_exactly(see, tmp_path_factory):
    path = tmp_path_factory.mktemp("graph") / "float.onnx"
    path.write_bytes(build_image_graph(tower_weights(source_file(SIGLIP2_BASE), "vision_model."), {}))
    yield image.ImageTower(path, built_file(image.FILES[1]))
    path.unlink()


@pytest.mark.parametrize("language", PHRASES)
def test_each_phrase_is_nearest_to_its_photo(read, seen, language):
    assert [int((seen @ read(phrase)).argmax()) for phrase in PHRASES[language]] == [0, 1, 2, 3]


def test_the_fast_image_tower_stays_close_to_the_float_one(seen, see_exactly, photos):
    cosines = np.vecdot(seen, [see_exactly(rgb).whole for rgb in photos.values()])
    assert cosines.mean() > 0.985


@pytest.mark.slow
def test_the_towers_agree_with_the_reference_implementation(see_exactly, read, photos, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    reference = transformers.AutoModel.from_pretrained(SIGLIP2_BASE.name)
    rgb, phrase = cv2.resize(photos["coffee"], (224, 224)), "a cup of coffee"
    tokenizer = transformers.AutoTokenizer.from_pretrained(SIGLIP2_BASE.name)
    with torch.inference_mode():
        expected = reference(
            tokenizer([phrase], padding="max_length", max_length=64, return_tensors="pt").input_ids,
            torch.tensor(rgb / 127.5 - 1, dtype=torch.float32).permute(2, 0, 1)[None],
        )
    path = tmp_path / "float.onnx"
    path.write_bytes(build_text_graph(tower_weights(source_file(SIGLIP2_BASE), "text_model."), {}))
    read_exactly = text.TextTower(path, *map(built_file, text.FILES[1:]))
    assert see_exactly(rgb).whole @ expected.image_embeds[0].numpy() > 0.9999
    assert read_exactly(phrase) @ expected.text_embeds[0].numpy() > 0.9999
    assert read(phrase) @ expected.text_embeds[0].numpy() > 0.998


def test_a_box_is_nearest_to_the_words_for_its_content(see, read, photos):
    both = np.hstack([cv2.resize(photos[name], (300, 300)) for name in ("chelsea", "coffee")])
    embeddings = see(both, HALVES)
    assert [int((embeddings.boxes @ read(words)).argmax()) for words in ("a cat", "a cup of coffee")] == [
        0,
        1,
    ]
    np.testing.assert_allclose(embeddings.whole, see(both).whole, atol=1e-5)


def test_fewer_patches_still_tell_what_is_shown(see, read, photos):
    small = np.array([see(rgb, patches=64).whole for rgb in photos.values()])
    assert [int((small @ read(phrase)).argmax()) for phrase in PHRASES["English"]] == [0, 1, 2, 3]


def test_threads_get_the_same_answers(see, seen, photos):
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal([each.whole for each in pool.map(see, photos.values())], seen)


@pytest.mark.parametrize(("shape", "patches"), [((1, 1), 196), ((6, 640), 32), ((640, 6), 1)])
def test_a_blank_picture_of_any_shape_gives_unit_vectors(see, shape, patches):
    embeddings = see(np.zeros((*shape, 3), np.uint8), np.array([[0.3, 0.3, 0, 0]]), patches)
    np.testing.assert_allclose(np.linalg.norm(np.vstack(embeddings), axis=1), 1, atol=1e-4)


def test_case_spacing_and_the_form_of_accents_do_not_matter(read):
    np.testing.assert_array_equal(read("  Un CAFE\u0301\n noir "), read("un café noir"))


def test_the_names_of_special_tokens_are_plain_text(read):
    assert not np.array_equal(read.inputs("cat<eos>")["tokens"][0, 1], read.inputs("cat")["tokens"][0, 1])


def test_empty_and_overlong_text_is_refused(read):
    with pytest.raises(InvalidInputError, match="empty"):
        read(" \n")
    assert read.inputs("cat " * 63)["tokens"].shape == (1, 64, 768)
    with pytest.raises(LimitError, match=r"64 tokens.*reads 63"):
        read("cat " * 64)
