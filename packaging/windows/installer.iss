; Inno Setup's recipe for a per-user installer. build.py defines Version, Folder and Icon.
[Setup]
AppId=RLStudio
AppName=RL Studio
AppVersion={#Version}
DefaultDirName={autopf}\RL Studio
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
DisableProgramGroupPage=yes
ChangesAssociations=yes
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\RL Studio.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An earlier version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Folder}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\RL Studio"; Filename: "{app}\RL Studio.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.rlrun"; ValueType: string; ValueData: "RLStudio.Run"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\RLStudio.Run"; ValueType: string; ValueData: "RL Studio run"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\RLStudio.Run\DefaultIcon"; ValueType: string; ValueData: "{app}\RL Studio.exe,0"
Root: HKA; Subkey: "Software\Classes\RLStudio.Run\shell\open\command"; ValueType: string; ValueData: """{app}\RL Studio.exe"" ""%1"""

[Run]
Filename: "{app}\RL Studio.exe"; Description: "Open RL Studio"; Flags: nowait postinstall skipifsilent
