//! What kind of thing a word at the start of a command line names.

use gatedrift_calls::pack::SERVICE_CLIENTS;

/// What sh, bash or zsh does itself. No stub can stand in for one.
const BUILTINS: &str = "alias autoload bg bind bindkey break builtin bye caller case cd chdir command \
    compgen complete compopt continue coproc declare dirs disable disown do done echo elif else \
    emulate enable end esac eval exec exit export false fc fg fi float for foreach function functions \
    getln getopts hash help history if in integer jobs kill let limit local log logout mapfile \
    nocorrect noglob popd print printf private pushd pwd r read readarray readonly rehash repeat \
    return run-help sched select set setopt shift shopt source suspend test then time times trap true \
    type typeset ulimit umask unalias unfunction unhash unlimit unset unsetopt until vared wait whence \
    where which while zle zmodload zstyle";

/// Programs that do their work on this machine, and that an agent needs for real.
const LOCAL: &str = "7z ab ack actionlint adb ag alembic ant apk apt apt-get ar asdf ast-grep awk b2sum \
    base32 base64 basename bash bat bats bazel bc biome black brew bun bundle bunx bzip2 cabal cal \
    cargo cat cc chgrp chmod choco chown chrome chromium cksum clang clang-format clang-tidy claude \
    clear cloc cmake cmp code codex column comm composer conda configure convert copilot corepack \
    coverage cp crontab csplit ctags ctest cursor cut cypress dart dash date dd defaults deno df diff \
    dig direnv dirname dmesg dnf dot dotnet dpkg du ed emacs env envsubst esbuild eslint exiftool \
    expand expr fd ffmpeg ffprobe file find fish flake8 flock flutter fmt fold free fswatch fuser fzf \
    gcc gdb gem gemini getconf getent ghc gitleaks go gofmt golangci-lint gpg gradle gradlew grep \
    groups gunzip gzip hadolint hatch head hexdump host hostname htop hugo hyperfine iconv id identify \
    ifconfig install ip isort jar java javac jekyll jest jj join journalctl jq julia jupyter just \
    killall kotlin launchctl ldd lefthook less libreoffice lldb ln locale locate lsblk lscpu ls lsof \
    lua magick make man markdownlint md5 md5sum meson mise mix mkdir mkdocs mkfifo mktemp mmdc mocha \
    more mount mv mvn mvnw mypy nano netstat next ninja nix nl nm node nox nproc npx nslookup nuget \
    nvim nvm nx objdump od open opencode openssl osascript pacman pandoc paste patch pbcopy pbpaste \
    pdfinfo pdflatex pdftoppm pdftotext pdm perf perl pgrep php phpunit ping pip pip3 pipenv pipx pixi \
    pkill playwright plutil pnpm pod poetry powershell pre-commit prettier printenv prisma protoc ps \
    pwsh py pyenv pylint pyright pytest python python3 qpdf rails rake rbenv readelf readlink realpath \
    rev rg rm rmdir rollup rspec rsync rubocop ruby ruff rustc rustfmt rustup sbt screen sed semgrep \
    seq service sh sha1sum sha256sum sha512sum shasum shellcheck shfmt shuf sips sleep soffice sort \
    split sqlite3 ss ssh-add ssh-keygen stat strace strings stty su swift swiftlint sync sysctl \
    systemctl tac tail tar tee tesseract tmux tokei top touch tox tput tr tree truncate ts-node tsc \
    tsx tty turbo uname uniq unlink unzip uptime uuidgen uv uvicorn uvx valgrind vi vim virtualenv vite \
    vitest wc webpack whereis who whoami winget xattr xcodebuild xcrun xdg-open xmllint xxd xz yamllint \
    yarn yes yq yum zcat zig zip zsh zstd";

/// Words that are all over English, and hardly ever in a command.
const PROSE: &str = "after always an and are as be before but by can do does don't each from has have \
    instead into is it its must never no not of only or please should so than that the then these this \
    unless use uses using was we when where which will with without you your";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub(crate) fn is_builtin(name: &str) -> bool {
    is_in(BUILTINS, name)
}

/// A version after the name, as in `gcc-14`, makes no difference.
pub(crate) fn is_local(name: &str) -> bool {
    is_in(LOCAL, name) || is_in(LOCAL, name.trim_end_matches(|c: char| !c.is_alphabetic()))
}

pub(crate) fn is_remote(name: &str) -> bool {
    is_in(SERVICE_CLIENTS, name)
}

/// Whether these words read as a sentence.
pub(crate) fn is_prose(program: &str, args: &[String]) -> bool {
    // `use` is a subcommand too, and the short words also turn up as values.
    let is_strong = |word: &String| word != "use" && is_in(PROSE, word);
    let is_weak = |word: &&String| is_in("a at for if in on to", word);
    let ends_sentence = |word: &String| {
        word.strip_suffix(['.', ',', ':']).is_some_and(|it| it.ends_with(char::is_alphabetic))
    };
    let plain = Vec::from_iter((args.iter().enumerate()).filter_map(|(index, word)| {
        let is_value = index > 0 && args[index - 1].starts_with('-');
        (!is_value && !word.contains(' ')).then_some(word)
    }));
    is_in(PROSE, program)
        || plain.iter().any(|word| is_strong(word) || ends_sentence(word))
        || args.iter().filter(is_weak).count() > 1
}
