/* The tails of distributions. */
#pragma once

/* The chance that a standard normal number exceeds z, and the z that it exceeds with a given chance. */
double normal_tail(double z);
double normal_tail_point(double chance);

/* The chance that Student's t with this many degrees of freedom exceeds `t`. */
double student_tail(double t, double degrees);
