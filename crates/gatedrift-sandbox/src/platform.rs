//! The system that a compiled program or library is for, by its first bytes.

use std::fs::File;
use std::io::Read;
use std::{env, fmt};

use camino::Utf8Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    MacOs,
    /// With the processor, as Rust names it.
    Linux(&'static str),
}

impl Platform {
    /// `None` for a script, data, or a program of any other system.
    pub fn of(file: &Utf8Path) -> Option<Self> {
        let mut start = [0; 20];
        File::open(file).ok()?.read_exact(&mut start).ok()?;
        Self::of_start(start)
    }

    fn of_start(start: [u8; 20]) -> Option<Self> {
        match start {
            [0x7f, b'E', b'L', b'F', .., 0x3e, 0] => Some(Self::Linux("x86_64")),
            [0x7f, b'E', b'L', b'F', .., 0xb7, 0] => Some(Self::Linux("aarch64")),
            [0xcf, 0xfa, 0xed, 0xfe, ..] => Some(Self::MacOs),
            // A universal binary counts its parts here. A Java class has its version, from 45 up.
            [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..20, ..] => Some(Self::MacOs),
            _ => None,
        }
    }

    pub fn is_ours(self) -> bool {
        self == if cfg!(target_os = "macos") { Self::MacOs } else { Self::Linux(env::consts::ARCH) }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MacOs => f.write_str("macOS"),
            Self::Linux(processor) => write!(f, "Linux on {processor}"),
        }
    }
}

#[test]
fn this_program_is_ours_and_a_java_class_is_nobodys() {
    let own = camino::Utf8PathBuf::try_from(env::current_exe().unwrap()).unwrap();
    assert!(Platform::of(&own).unwrap().is_ours());
    let mut start = [0; 20];
    for (last, expected) in [(2, Some(Platform::MacOs)), (65, None)] {
        start[..8].copy_from_slice(&[0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, last]);
        assert_eq!(Platform::of_start(start), expected);
    }
}
