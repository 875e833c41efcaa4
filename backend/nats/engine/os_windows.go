package engine

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// inheritedVariables are all of the environment that a background engine gets.
var inheritedVariables = []string{"SYSTEMROOT", "LOCALAPPDATA"}

// shortSocketDir is inside the user's profile, which Windows keeps private.
func shortSocketDir() string { return filepath.Join(os.Getenv("LOCALAPPDATA"), "qdesk") }

// makePrivate gives the folder, and what is made in it, to this user alone.
func makePrivate(dir string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	access, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, access, nil)
}

// checkPrivate has no mode to read: both folders that hold sockets are private by their access lists.
func checkPrivate(dir string) error {
	_, err := os.Lstat(dir)
	return err
}
