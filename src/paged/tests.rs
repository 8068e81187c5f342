use std::{collections::BTreeMap, fs, ops::Bound, path::Path};

use super::{Checkpoint, PagedMap, Resident};
use crate::model::Hash;

type Map = PagedMap<u16, String, 256>;

fn checkpoint(folder: &Path) -> Checkpoint {
    Checkpoint::new(folder.join("saved"), Hash::of("version"), 1)
}

fn files(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(folder.join("saved")).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn a_paged_map_and_its_snapshots_act_as_plain_maps_do_through_saves_and_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let mut saved = checkpoint(folder.path());
    let mut map = Map::default();
    let mut plain = BTreeMap::new();
    for round in 0..60 {
        let (earlier, plain_earlier) = (map.clone(), plain.clone());
        for _ in 0..random.usize(..300) {
            let key = random.u16(..1000);
            let value = "x".repeat(if key == 500 { 2000 } else { random.usize(..20) });
            match random.u8(..10) < if round < 40 { 3 } else { 9 } {
                true => assert_eq!(map.remove(&key), plain.remove(&key)),
                false => assert_eq!(map.insert(key, value.clone()), plain.insert(key, value)),
            }
        }
        match random.u8(..4) {
            0 => map = saved.save(&map).unwrap(),
            1 => map = saved.save_afresh(&map).unwrap(),
            2 => {
                saved.save(&map).unwrap();
                saved = checkpoint(folder.path());
                map = saved.load().unwrap();
            }
            _ => {}
        }

        let differing = (0..1000).filter(|key| plain.get(key) != plain_earlier.get(key));
        assert!(earlier.differing(&map).into_iter().copied().eq(differing));
        let start = random.u16(..1000);
        let range = (Bound::Excluded(start), Bound::Included(start + random.u16(..200)));
        assert!(map.range(range).rev().eq(plain.range(range).rev()));
        assert!(map.range(start..start + 40).eq(plain.range(start..start + 40)));
        assert_eq!((map.get(&start), map.len()), (plain.get(&start), plain.len()));
        assert!(map.iter().eq(&plain) && earlier.iter().eq(&plain_earlier));
    }
}

#[test]
fn the_file_stays_level_and_only_what_has_changed_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let size = || files(folder.path()).map(|file| fs::metadata(file).unwrap().len()).sum::<u64>();
    let mut random = fastrand::Rng::with_seed(6);
    let mut noise = || Resident::new((0..100_000).map(|_| random.u8(..)).collect::<Vec<u8>>());
    let mut saved = checkpoint(folder.path());
    let mut value = saved.save(&[noise(), noise()]).unwrap();
    value = saved.save(&value).unwrap();
    assert!(size() < 210_000);
    for _ in 0..40 {
        value[0] = noise();
        value = saved.save(&value).unwrap();
        assert!(size() < 1_700_000);
    }
    let loaded: [Resident<Vec<u8>>; 2] = checkpoint(folder.path()).load().unwrap();
    assert!(*loaded[0] == *value[0] && *loaded[1] == *value[1]);
}

#[test]
fn a_damaged_or_outdated_checkpoint_is_not_loaded_and_a_torn_one_is_the_one_before() {
    let folder = tempfile::tempdir().unwrap();
    let mut map = Map::default();
    map.insert(1, "heron".into());
    let save = || drop(checkpoint(folder.path()).save(&map).unwrap());
    let load = || checkpoint(folder.path()).load::<Map>().map(|map| map[&1].clone());

    for name in ["root", ".blocks"] {
        save();
        let file = files(folder.path()).find(|file| file.to_string_lossy().ends_with(name)).unwrap();
        let mut bytes = fs::read(&file).unwrap();
        if name == ".blocks" {
            fs::write(&file, [&bytes[..], b"half a block"].concat()).unwrap();
            assert_eq!(load().as_deref(), Some("heron"));
        }
        bytes[3] ^= 1;
        fs::write(&file, bytes).unwrap();
        assert_eq!(load(), None);
    }
    save();
    assert!(Checkpoint::new(folder.path().join("saved"), Hash::of("other"), 1).load::<Map>().is_none());
}
