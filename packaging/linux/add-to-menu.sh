#!/bin/sh
# Puts RL Studio in this user's applications menu, and opens .rlrun files with it.
# Run it again after moving this folder, or with --remove to undo it.
set -eu

here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/rlstudio.desktop
icon=$data/icons/hicolor/scalable/apps/rlstudio.svg
type=$data/mime/packages/rlstudio.xml

mkdir -p "${entry%/*}" "${icon%/*}" "${type%/*}"
if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$icon" "$type"
    message="RL Studio is no longer in your applications menu."
else
    # The desktop entry specification escapes twice: for the quotes, then for the string.
    program=$(printf '%s' "$here/rlstudio" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    cat "$here/_internal/rlstudio/resources/icons/rlstudio.svg" >"$icon"
    cat >"$entry" <<END
[Desktop Entry]
Type=Application
Name=RL Studio
Comment=Watch, steer and understand reinforcement learning
Exec="$program" --from-desktop %f
Icon=rlstudio
Categories=Education;ArtificialIntelligence;
MimeType=application/x-rlstudio-run;
StartupWMClass=RL Studio
END
    cat >"$type" <<END
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-rlstudio-run">
    <comment>RL Studio run</comment>
    <sub-class-of type="application/zip"/>
    <icon name="rlstudio"/>
    <glob pattern="*.rlrun"/>
  </mime-type>
</mime-info>
END
    message="RL Studio is in your applications menu, and opens .rlrun files."
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "${entry%/*}"; fi
echo "$message"
