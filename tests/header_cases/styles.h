/// @file
/// Every way to write a comment.

/** Javadoc on one line. */
void javadoc();

/**
 * Javadoc with stars.
 *
 * A second paragraph.
 */
void starred();

/*! Qt style
    with no stars. */
void qt();

/*!
 * A line of this one
   lacks its star,
 * and ends in **bold**
 **/
void mixed_stars();

//! Bang lines
//! go on.
void bang();

/// Slashes.

/// A later run of slashes.
void two_runs();

/********************************************//**
 * A banner.
 ***********************************************/
void banner();

/////////////////////////////////////////////////
/// Between rules.
/////////////////////////////////////////////////
void ruled();

/// Documented.
// This ordinary comment is not.
/* Nor is this one. */
void ordinary();

/*************************************************
 * A box of stars is an ordinary comment.
 ************************************************/
void boxed();

//// So are four slashes.
void four_slashes();

	/// Indented by a tab, and écrit with accents.
	void tabbed();
