syntax match dagdOffset /^[-+ ] \s*\zs\x\+\ze  / nextgroup=dagdMnemonic skipwhite
syntax match dagdMnemonic /\a[[:alnum:]_.:]*/ contained
syntax match dagdMnemonic /^[-+ ]   \zs\l[[:alnum:]_.:]*\ze\( \|;\|$\)/
syntax match dagdLabel /^[-+ ] \zs\S\+:/
syntax match dagdRegister /%\w\+/
syntax match dagdString /"\([^"\\]\|\\.\)*"/
syntax match dagdComment /\(^\| \)# .*/

highlight default link dagdOffset LineNr
highlight default link dagdMnemonic Statement
highlight default link dagdLabel Label
highlight default link dagdRegister Identifier
highlight default link dagdString String
highlight default link dagdComment Comment
