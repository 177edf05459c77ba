# Installs bsk on Windows, or wherever PowerShell runs. It reads BSK_INSTALL_DIR, BSK_VERSION and BSK_RELEASE_URL.
# One block without `exit`, so that under `irm | iex` it neither changes nor closes the caller's shell.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'

    $releases = if ($env:BSK_RELEASE_URL) { $env:BSK_RELEASE_URL.TrimEnd('/') } else { '@RELEASE_URL@' }
    if ($releases.StartsWith('@')) {
        throw 'This copy of the script has no release address. Set BSK_RELEASE_URL, or install with cargo as the README says.'
    }
    $isLoopback = ([uri]$releases).IsLoopback
    if (-not $isLoopback -and ([uri]$releases).Scheme -ne 'https') { throw "$releases is not an https address." }
    $from = if ($env:BSK_VERSION) { "$releases/download/v$($env:BSK_VERSION.TrimStart('v'))" } else { "$releases/latest/download" }

    $onWindows = $env:OS -eq 'Windows_NT'
    if ($onWindows) {
        # Windows on Arm runs the x64 build.
        $platform, $name = 'windows-x64', 'bsk.exe'
    } else {
        $chip = if ((uname -m) -match 'arm64|aarch64') { 'arm64' } else { 'x64' }
        $platform, $name = "$((uname -s).ToLower())-$chip", 'bsk'
    }
    $archive = "bsk-$platform.tar.gz"
    $folder = if ($env:BSK_INSTALL_DIR) { $env:BSK_INSTALL_DIR } else { Join-Path (Join-Path $HOME '.local') 'bin' }
    $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($folder)
    $work = [IO.Directory]::CreateDirectory((Join-Path $folder ".bsk-$([guid]::NewGuid())")).FullName
    $program = Join-Path $folder $name
    $next = if (Test-Path -LiteralPath $program) { 'bsk daemon restart' } else { 'bsk setup' }

    try {
        $web = New-Object Net.WebClient
        if ($isLoopback) { $web.Proxy = $null }
        foreach ($file in 'SHA256SUMS', $archive) {
            try { $web.DownloadFile("$from/$file", (Join-Path $work $file)) }
            catch { throw "Cannot download $from/$file. Check the network and BSK_VERSION; nothing was changed." }
        }
        $sum = (Get-FileHash -Algorithm SHA256 -LiteralPath (Join-Path $work $archive)).Hash
        if (@(Get-Content -LiteralPath (Join-Path $work 'SHA256SUMS')) -notcontains "$sum  $archive") {
            throw "$archive does not have the release's checksum. Try again; nothing was changed."
        }
        # Git's tar would take the drive letter for a host.
        $tar = if ($onWindows) { Join-Path $env:SystemRoot 'System32\tar.exe' } else { 'tar' }
        & $tar -xzf (Join-Path $work $archive) -C $work $name
        $version = & (Join-Path $work $name) --version
        if ($LASTEXITCODE) { throw 'The downloaded program does not start here. Nothing was changed.' }

        # A running program can be renamed, but not replaced.
        $aside = Join-Path $folder "bsk.old-$([guid]::NewGuid())"
        if (Test-Path -LiteralPath $program) { [IO.File]::Move($program, $aside) }
        try { [IO.File]::Move((Join-Path $work $name), $program) }
        catch { [IO.File]::Move($aside, $program); throw }
        Get-ChildItem -LiteralPath $folder -Filter 'bsk.old*' | Remove-Item -ErrorAction SilentlyContinue
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force
    }

    "Installed $version as $program"
    if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $folder) {
        'That folder is not on your PATH. Add it with this, and open a new terminal:'
        if ($onWindows) {
            "  [Environment]::SetEnvironmentVariable('Path', '$($folder.Replace("'", "''"));' + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')"
        } else {
            "  export PATH=`"${folder}:`$PATH`""
        }
    }
    'An agent that is already running keeps its old PATH: restart it, or give it the full path above.'
    "Next: $next"
}
